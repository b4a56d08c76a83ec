_sayso() {
    local IFS=$'\n' line words
    # COMP_WORDS would split ember@lab and --home=DIR.
    IFS=$' \t' read -a words <<< "${COMP_LINE:0:COMP_POINT}"
    [[ ${COMP_LINE:COMP_POINT-1:1} == ' ' ]] && words+=('')
    local typed=${words[${#words[@]}-1]}
    COMPREPLY=()
    while read -r line; do
        line=${line%%$'\t'*}
        if [[ $line == :files ]]; then
            compopt -o filenames 2>/dev/null
            while read -r line; do COMPREPLY+=("$line"); done < <(compgen -f -- "$2")
        else
            COMPREPLY+=("${line:${#typed}-${#2}}")
        fi
    done < <(SAYSO_COMPLETE="${words[*]}" "$1" completion bash 2>/dev/null)
}
complete -F _sayso sayso
