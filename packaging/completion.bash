# shellcheck shell=bash
# Completion of mete's commands and options. `_mete_words COMMAND` gives what may follow a command.

# The caller's own jobs, or the partitions, where that is what comes next.
_mete_names() {
    local command=$1 previous=$2 current=$3 state=$4 prefix=''
    [[ $current != --partition=* ]] || prefix=--partition= previous=--partition
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $current != = ]] || current=''
    local ask=(env ${state:+"METE_STATE=$state"} timeout 2 "${COMP_WORDS[0]}")
    if [[ $previous == -p || $previous == --partition ]]; then
        "${ask[@]}" sinfo -h -o "$prefix%R"
    elif [[ $current != -* && $previous != -* &&
        " cancel hold logs queue release requeue show suspend update wait why " == *" $command "* ]]; then
        "${ask[@]}" squeue --me -h -o %F
    fi 2>/dev/null | sort -uV | awk -v start="$current" 'index($0, start) == 1 || start == ""'
}

_mete() {
    local command='' state='' word words i=1 current=${COMP_WORDS[COMP_CWORD]}
    COMPREPLY=()
    # Bash cuts --state=DIR into three words.
    if [[ ${COMP_WORDS[1]} == --state ]]; then
        [[ ${COMP_WORDS[2]-} == = ]] && i=4 || i=3
        state=${COMP_WORDS[i - 1]-}
    fi
    ((i <= COMP_CWORD)) || return 0
    for (( ; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        _mete_words "${command:+$command }$word" >/dev/null || break
        command=${command:+$command }$word
    done
    # Past `--` come the job's own words, and past the command only names, options and files.
    [[ " ${COMP_WORDS[*]:i:COMP_CWORD-i} " != *' -- '* ]] || return 0
    mapfile -t COMPREPLY < <(_mete_names "$command" "${COMP_WORDS[COMP_CWORD - 1]}" "$current" "$state")
    [[ $current == -* ]] || ((i == COMP_CWORD)) || return 0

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

# For zsh and fish: what may stand for the last of these words, one a line.
_mete_offer() {
    local COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _mete
    ((${#COMPREPLY[@]} == 0)) || printf '%s\n' "${COMPREPLY[@]}"
}

complete -o default -F _mete mete
