"""A Slurm site given as text, and what its imported policy does."""

from harness import mete, mete_json
from replaying import inputs, schedule, starts, write


class Site:
    def __init__(self, folder, conf, accounts=None, qos=None, reservations=None):
        self.folder = folder
        self.files = [write(folder, "slurm.conf", conf)]
        texts = {"--accounts": accounts, "--qos": qos, "--reservations": reservations}
        for option, text in texts.items():
            self.files += [option, write(folder, option[2:], text)] if text else []

    def policy(self):
        return mete("import-policy", *self.files).stdout

    def omitted(self):
        omissions = mete_json("import-policy", *self.files)["not_carried_over"]
        return {each["setting"]: each["names"] for each in omissions}

    def refusal(self):
        return mete("import-policy", *self.files, status=1).stderr

    def summary(self):
        return mete_json("check", write(self.folder, "policy.yaml", self.policy()))

    def quote(self, *options, **keywords):
        policy = write(self.folder, "policy.yaml", self.policy())
        return mete_json("quote", "--policy", policy, *options, **keywords)

    def replay(self, columns, *rows):
        """Jobs of 100 s that are all submitted at once."""
        jobs = f"submit,runtime,{columns}\n" + "".join(f"0,100,{row}\n" for row in rows)
        return schedule(*inputs(self.folder, self.policy(), jobs))

    def starts(self, columns, *rows):
        return starts(self.replay(columns, *rows))
