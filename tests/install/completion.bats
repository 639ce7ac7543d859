#!/usr/bin/env bats
# The installed completions, typed into real shells on a terminal.

load common

# In both shells, Ctrl-T is made to insert every match.
write_startup_files() {
    cat >.bashrc <<END
source '$PREFIX/share/bash-completion/completions/mmbits'
bind '"\C-t": insert-completions'
END
    cat >.zshrc <<END
fpath=('$PREFIX/share/zsh/site-functions' \$fpath)
autoload compinit && compinit -u -D
insert-all() { _main_complete; compstate[insert]=all }
zle -C insert-all complete-word insert-all
bindkey -e
bindkey '^T' insert-all
END
}

# typed SHELL KEYS...: for each, a line of the words that are on the command line after those keys.
typed() {
    local shell=$1
    shift
    write_startup_files
    rm -f .words
    {
        printf 'mmbits %s\001echo >>.words \n' "$@"
        echo exit
    } | HOME=$PWD ZDOTDIR=$PWD TERM=vt100 timeout 60 script --quiet --command "$shell -i" .screen >/dev/null
    sed 's/^mmbits //' .words
}

sorted_words() {
    tr -s ' ' '\n' | sed 's/=$//' | sort -u
}

# offers SHELL START WORD...: after START, the shell's matches are exactly these words.
offers() {
    local kept=${2%--}
    equal "$(typed "$1" "$2"$'\024' | cut -c "$((${#kept} + 1))-" | sorted_words)" \
        "$(sorted_words <<<"${*:3}")"
}

# The words that the command lists when it refuses the option's value.
accepted() {
    mmbits "$@" '?' 2>&1 | sed -n 's/.*: expected //p' | sed 's/,//g; s/ or / /'
}

@test "commands and ring commands" {
    for shell in bash zsh; do
        offers "$shell" '' "$(commands | cut -d ' ' -f 1)"
        offers "$shell" 'ring ' "$(commands ring | cut -d ' ' -f 2)"
        offers "$shell" -- --help --version
    done
}

@test "options" {
    for shell in bash zsh; do
        offers "$shell" 'build -o set --' --help "$(options build)"
        offers "$shell" 'ring locate nodes --' --help "$(options ring locate)"
    done
}

@test "the values of an option are those that the command accepts" {
    for shell in bash zsh; do
        for start in 'build --keys' 'top --binary' 'info --color' 'ring init --scheme' 'export --to'; do
            read -ra words <<<"$start"
            offers "$shell" "$start " "$(accepted "${words[@]}")"
        done
        offers "$shell" 'import --keys ' int ip uint
    done
}

@test "files, folders and values are completed only where they fit" {
    mkdir spill
    touch spam.txt 'two words'
    for shell in bash zsh; do
        run -0 typed "$shell" $'build spa\t' $'build -o tw\t' $'build --force spa\t' \
            $'build --temp-dir sp\tx' $'ring split -o sp\tx' $'build --keys=he\t' $'build --keys=\t' \
            $'build --seed r\t' $'build --fpr spa\t' $'build -e spa\t' $'build -- --forc\t' $'nonsense spa\t'
        prints 'build spam.txt' 'build -o two words' 'build --force spam.txt' \
            'build --temp-dir spill/x' 'ring split -o spill/x' 'build --keys=hex' 'build --keys=' \
            'build --seed random' 'build --fpr spa' 'build -e spa' 'build -- --forc' 'nonsense spa'
    done
}
