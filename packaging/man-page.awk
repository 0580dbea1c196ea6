# Turns one --help into a manual page. Takes `page` (mete-bank-deposit), `version` and `see_also`.

function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    while (match(text, /`[^`]*`/))
        text = substr(text, 1, RSTART - 1) "\\fB" substr(text, RSTART + 1, RLENGTH - 2) "\\fR" \
            substr(text, RSTART + RLENGTH)
    return "\\&" text
}

function add(line) { sections[section] = sections[section] line "\n" }

function add_item(term, meaning) { add(".TP\n\\fB" roff(term) "\\fR\n" roff(meaning)) }

function print_section(name, before, after) {
    if (sections[name] != "")
        printf ".SH %s\n%s%s%s", name, before, sections[name], after
}

/^$/ { if (section != "EXAMPLES") section = ""; next }
/^Usage:/ { section = "SYNOPSIS"; if (!sub(/^Usage: +/, "  ")) next }
/^Examples?:/ { section = "EXAMPLES"; next }
/^(Help |Application )?Options.*:$/ {
    section = "OPTIONS"
    if (!/Options:$/) add(roff($0))
    next
}
/^[A-Z][a-z]*:$/ { section = "COMMANDS"; if (!/^Commands/) add(".SS " substr($0, 1, length($0) - 1)); next }

/^[^ ]/ {
    if (summary == "") summary = $0
    if (section != "DESCRIPTION") { section = "DESCRIPTION"; if (sections[section] != "") add(".PP") }
    add(roff($0))
    next
}

{ sub(/^ +/, "") }
section == "COMMANDS" { name = $1; sub(/^[^ ]+ +/, ""); add_item(name, $0); next }
# PBS's commands part a letter from its value by one blank.
section == "OPTIONS" && (match($0, /^-[a-zA-Z] [^ ]+  +/) || match($0, /^-[^ ]*(, -[^ ]*)? +/)) {
    term = substr($0, 1, RLENGTH)
    sub(/ +$/, "", term)
    add_item(term, substr($0, RLENGTH + 1))
    next
}
{ if (section == "") section = "DESCRIPTION"; add(roff($0)) }

END {
    printf ".TH \"%s\" 1 \"\" \"mete %s\" \"mete manual\"\n", toupper(page), version
    sub(/^mete /, "", summary)
    printf ".SH NAME\n%s \\- %s\n", page, substr(roff(summary), 3)
    print_section("SYNOPSIS", ".nf\n", ".fi\n")
    print_section("DESCRIPTION")
    print_section("COMMANDS")
    print_section("OPTIONS")
    print_section("EXAMPLES", ".nf\n", ".fi\n")
    printf ".SH \"SEE ALSO\"\n.ad l\n.nh\n%s\n", roff(see_also)
}
