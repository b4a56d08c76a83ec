#compdef sayso
_sayso() {
    local -a lines
    lines=(${(f)"$(SAYSO_COMPLETE=${(F)words[1,CURRENT]} $words[1] completion zsh 2>/dev/null)"})
    if [[ $lines[1] == :files ]]; then
        _files
    else
        lines=("${(@)lines//:/\\:}")
        lines=("${(@)lines/$'\t'/:}")
        _describe sayso lines
    fi
}
if [[ $funcstack[1] == _sayso ]]; then _sayso "$@"; else compdef _sayso sayso; fi
