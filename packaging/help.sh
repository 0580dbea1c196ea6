# shellcheck shell=sh
# Reads the help of the program in $mete, from which the manual pages and the completion are made.

# help_of [COMMAND [SUBCOMMAND]]
help_of() {
    LC_ALL=C.UTF-8 "${mete:?}" "$@" --help | sed 's/…/.../g'
}

# The commands that this help lists. An example is indented like them, but stands under a heading of
# its own.
commands_of() {
    help_of "$@" | awk '
        /^[^ ]/ { listing = /^[A-Z][a-z]*:$/ && !/^(Usage|Options|Examples?):/ }
        listing && /^  [a-z]/ { print $1 }'
}

# One a line: `queue`, `bank`, `bank deposit`.
all_commands() {
    for command in $(commands_of); do
        echo "$command"
        commands_of "$command" | sed "s/^/$command /"
    done
}

linked_commands() {
    ls "$("$mete" slurm-path)"
    ls "$("$mete" pbs-path)"
}
