# Load with: berth completion fish | source
function __berth_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l flag (string match -r -- '^--[^=]+=' "$typed")
    for word in ($words[1] __complete $words[2..-1] "$typed" 2>/dev/null)
        switch $word
            case :0
                printf '%s\n' "$flag"(__fish_complete_path (string replace -r -- '^--[^=]+=' '' "$typed"))
            case ':*'
            case '*'
                printf '%s\n' "$flag$word"
        end
    end
end
complete -c berth -f -a '(__berth_complete)'
