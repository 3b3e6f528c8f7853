# Completion of learnctl and learnd, for bash-completion. No word is ever evaluated.
# shellcheck shell=bash

# Sets `text` to what $1 means, and `quote` to the quote that it leaves open.
_learnctl_unquote() {
    local at character
    text='' quote=''
    for ((at = 0; at < ${#1}; at++)); do
        character=${1:at:1}
        case $quote$character in
        \\) text+=${1:(++at):1} ;;
        \' | \") quote=$character ;;
        \'\' | \"\") quote= ;;
        *) text+=$character ;;
        esac
    done
}

# Offers those lines of its input that start with `text`. Readline replaces only the end of the
# word, $1, which follows an open quote or a character such as a colon.
_learnctl_offer() {
    local typed=$text open=$quote candidate kept
    _learnctl_unquote "$open$1"
    kept=${typed%"$text"}
    while IFS=$'\t' read -r candidate _; do
        [[ $candidate = "$typed"* ]] || continue
        candidate=${candidate#"$kept"}
        if [[ ! $open ]]; then
            printf -v candidate '%.*q' $((${#candidate} ? -1 : 0)) "$candidate"
        elif [[ $candidate = *[\'\"\\\$\`!]* ]]; then
            continue # these could act, or end the quote
        fi
        COMPREPLY+=("$candidate")
    done
}

_learnctl() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword word text quote kind plain=()
    _init_completion -n '=:@' || return
    for word in "${words[@]:0:cword}" "$cur"; do
        _learnctl_unquote "$word"
        plain+=("$text")
    done
    [[ $cur = --*=* ]] && cur=${cur#*=}
    {
        read -r kind
        case $kind in
        files) _filedir ;;
        folders) _filedir -d ;;
        words) _learnctl_offer "$2" ;;
        esac
    } < <(/usr/share/learnd/candidates "${plain[@]}")
}

complete -F _learnctl learnctl learnd
