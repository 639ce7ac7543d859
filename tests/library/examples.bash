# Running a page's examples against the build. A fenced `output` block gives what the one before it
# prints, and only examples that have one are run.

# Writes each such example of a page to N.c, N.sh or N.python, and its output to N.out.
extract() {
    awk '/^```(c|sh|python)$/ { language = substr($0, 4); text = ""; inside = 1; next }
         /^```output$/ { n++; printf "%s", text > (n "." language); text = ""; inside = 2; next }
         /^```$/ { if (inside == 2) printf "%s", text > (n ".out"); inside = 0; next }
         inside { text = text $0 "\n" }' "$1"
}

# fenced_under PAGE HEADING LANGUAGE: the first block in that language after the heading.
fenced_under() {
    awk -v heading="$2" -v fence='```'"$3" '
        inside && /^```$/ { exit }
        inside { print }
        found && $0 == fence { inside = 1 }
        sub(/^#+ /, "") && $0 == heading { found = 1 }
        END { exit !inside }' "$1"
}

# configured NAME: the value of that CMake variable in the build.
configured() {
    sed -n "s/^$1:[A-Z]*=//p" "$BUILD/CMakeCache.txt"
}

# compile SOURCE [TREE]: makes ./example with the headers of that source tree, by default this one.
compile() {
    local sanitizers
    sanitizers=$(configured MMBITS_SANITIZE)
    "$(configured CMAKE_C_COMPILER)" -Wall -Wextra -Werror ${sanitizers:+"-fsanitize=$sanitizers"} \
        -pthread "$1" -o example -I "${2:-$ROOT}/libmmbits/include" \
        -L "$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -lmmbits
}

built_python() {
    PYTHONPATH=$BUILD/python PYTHONDONTWRITEBYTECODE=1 "$(configured Python_EXECUTABLE)" "$@"
}

# check_examples PAGE [TREE]: runs them in order, in the current folder. TREE is as for `compile`.
check_examples() {
    extract "$1"
    local n
    for ((n = 1; ; n++)); do
        if [[ -f $n.c ]]; then
            compile "$n.c" "${2:-}"
            ./example >actual
        elif [[ -f $n.sh ]]; then
            bash -e "$n.sh" >actual
        elif [[ -f $n.python ]]; then
            built_python "$n.python" >actual
        else
            break
        fi
        diff "$n.out" actual
    done
    ((n > 1))
}
