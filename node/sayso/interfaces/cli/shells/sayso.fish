function __sayso
    set -l typed (commandline -ct)
    set -l words (commandline -opc) "$typed"
    set -lx SAYSO_COMPLETE (string join \n -- $words | string collect -N | string split0)
    set -l lines ($words[1] completion fish 2>/dev/null)
    if test "$lines[1]" = :files
        __fish_complete_path "$typed"
    else
        string join \n -- $lines
    end
end
complete -c sayso -f -a '(__sayso)'
