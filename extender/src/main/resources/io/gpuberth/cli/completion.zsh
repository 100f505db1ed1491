#compdef berth
# Load, after compinit, with: source <(berth completion zsh)
_berth() {
  local -a reply
  reply=("${(@f)$(${~words[1]} __complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)}")
  compset -P '--*='
  if [[ $reply[-1] == :0 ]]; then
    _files
  else
    compadd -- "${(@)reply[1,-2]}"
  fi
}
compdef _berth berth
