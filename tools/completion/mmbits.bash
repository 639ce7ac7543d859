# Bash completion for mmbits. Commands and options come from its --help.

_mmbits_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# _mmbits_value HELP OPTION WORD: completes the option's value, or fails if it takes none.
_mmbits_value() {
    local argument
    argument=$(awk -v option="$2" '
        match($0, /^  (-.,|   ) --[a-z-]+ [^ ]+/) {
            n = split(substr($0, 1, RLENGTH), form, /[ ,]+/)
            if (form[2] == option || form[n - 1] == option) print form[n - 1], form[n]
        }' <<<"$1")

    case $argument in
    '') return 1 ;;
    *' FILE') compopt -o default ;;
    *' DIR') compopt -o dirnames ;;
    '--binary '*) _mmbits_offer 'u32le i64le u64le' "$3" ;;
    '--color '*) _mmbits_offer 'auto always never' "$3" ;;
    '--delimiter '*) _mmbits_offer tab "$3" ;;
    '--field '*) _mmbits_offer all "$3" ;;
    '--keys '*) _mmbits_offer "$(grep '^ *--keys ' <<<"$1" | grep -owE 'text|bytes|int|uint|ip|hex|host|domain')" "$3" ;;
    '--scheme '*) _mmbits_offer 'balanced ketama twemproxy' "$3" ;;
    '--seed '*) _mmbits_offer random "$3" ;;
    '--to '*) _mmbits_offer 'bloom roaring roaring64' "$3" ;;
    esac
}

_mmbits() {
    local command=("${1/#\~\//$HOME/}") word=$2 previous=$3 help commands i
    COMPREPLY=()

    for ((i = 1; ; i++)); do
        help=$("${command[@]}" --help 2>/dev/null) || return
        commands=$(sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p' <<<"$help")
        [[ $commands ]] || break
        if ((i == COMP_CWORD)); then
            [[ $word == -* ]] && commands=--help
            [[ $word == -* && $i == 1 ]] && commands+=' --version'
            _mmbits_offer "$commands" "$word"
            return
        fi
        command+=("${COMP_WORDS[i]}")
    done

    # Bash splits --keys=ip into three words.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
        compopt -o default
    elif _mmbits_value "$help" "$previous" "$word"; then
        return
    elif [[ $word == -* ]]; then
        _mmbits_offer "--help $(sed -nE 's/^  (-.,|   ) (--[a-z-]+).*/\2/p' <<<"$help")" "$word"
    else
        compopt -o default
    fi
}

complete -F _mmbits mmbits
