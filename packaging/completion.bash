# shellcheck shell=bash
# Completion of mete's commands and options. `_mete_words COMMAND` gives what may follow a command.

_mete() {
    local command='' word words i=1 current=${COMP_WORDS[COMP_CWORD]}
    COMPREPLY=()
    # Bash cuts --state=DIR into three words.
    if [[ ${COMP_WORDS[1]} == --state ]]; then
        [[ ${COMP_WORDS[2]-} == = ]] && i=4 || i=3
    fi
    ((i <= COMP_CWORD)) || return 0
    for (( ; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        _mete_words "${command:+$command }$word" >/dev/null || break
        command=${command:+$command }$word
    done
    # Past the command there are only options and files, and past `--` the job's own words.
    [[ $current == -* ]] || ((i == COMP_CWORD)) || return 0
    [[ " ${COMP_WORDS[*]:i:COMP_CWORD-i} " != *' -- '* ]] || return 0

    read -ra words < <(_mete_words "$command")
    for word in "${words[@]}"; do
        if [[ $word == "$current"* && ($current == -* || $word != -*) ]]; then
            COMPREPLY+=("$word")
        fi
    done
    if [[ ${COMPREPLY[*]} == *= && ${#COMPREPLY[@]} == 1 ]]; then
        compopt -o nospace 2>/dev/null
    fi
    return 0
}

complete -o default -F _mete mete
