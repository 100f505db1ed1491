# Load with: source <(berth completion bash)
_berth() {
  local word typed=${COMP_WORDS[COMP_CWORD]} before=("${COMP_WORDS[@]:1:COMP_CWORD-1}")
  [[ $typed == = ]] && before+=(=) typed=
  COMPREPLY=()
  while IFS= read -r word; do
    case $word in
      :0) compopt -o default ;;
      :*) ;;
      *) COMPREPLY+=("$word") ;;
    esac
  done < <("${COMP_WORDS[0]/#\~/$HOME}" __complete "${before[@]/#\~/$HOME}" "$typed" 2>/dev/null)
}
complete -F _berth berth
