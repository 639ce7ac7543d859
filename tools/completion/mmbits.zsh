#compdef mmbits
# Zsh completion for mmbits. Commands and options come from its --help.

local -A values=(
    --binary '(u32le i64le u64le)'
    --color '(auto always never)'
    --delimiter '(tab)'
    --field '(all)'
    --scheme '(balanced ketama twemproxy)'
    --seed '(random)'
    --to '(bloom roaring roaring64)'
    FILE _files
    DIR '_files -/'
)
local -a command=(${(Q)words[1]/#\~\//$HOME/}) commands specs match mbegin mend
local help line letter option argument about value

while true; do
    help=$($command --help 2>/dev/null) || return
    [[ $help == *$'\nCommands:\n'* ]] || break
    if (( CURRENT == 2 )); then
        commands=(${(f)${${help#*$'\nCommands:\n'}%%$'\n\n'*}})
        commands=(${commands/(#b)  ([a-z]##) ##/$match[1]:})
        if [[ $PREFIX == -* ]]; then
            commands=('--help:list the commands')
            (( $#command == 1 )) && commands+=('--version:print the version')
        fi
        _describe command commands
        return
    fi
    command+=(${(Q)words[2]})
    shift words
    (( CURRENT-- ))
done

for line in ${(f)help}; do
    [[ $line == (#b)'  '(-?,|'   ')' '(--[a-z-]##)' '([^ ]#)' '##(*) ]] || continue
    letter=${(M)match[1]#-?} option=$match[2] argument=$match[3]
    about="[${match[4]//(#b)([][\\])/\\$match[1]}]"
    # Some commands take only some of the key rules.
    values[--keys]="(${(@M)${=about//[^a-z]/ }:#(text|bytes|int|uint|ip|hex|host|domain)})"
    value=${argument:+":${argument//:/\\:}:${values[$option]:-${values[$argument]:- }}"}
    specs+=("*$option${argument:+=}$about$value")
    [[ -z $letter ]] || specs+=("*$letter${argument:++}$about$value")
done
_arguments -s -S $specs '--help[describe this command]' '*:file:_files'
