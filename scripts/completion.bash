# shellcheck shell=bash
# Bash completion for mca-sweep. Commands, options, CPUs and parameters come from the program.

_mca_sweep_ask() {
    "${words[0]/#\~/$HOME}" "$@" 2>/dev/null </dev/null
}

_mca_sweep_commands() {
    _mca_sweep_ask --help | awk '/^  [a-z]/ { print $1 }'
}

_mca_sweep_options() {
    _mca_sweep_ask "$command" --help | grep -oE '(^| )--?[a-z][-a-z0-9]*' | tr -d ' ' | sort -u
}

_mca_sweep_cpus() {
    _mca_sweep_ask cpus --names
}

# Those of the CPU on the command line, or else of the first one in the config.
_mca_sweep_parameters() {
    local cpu='' word
    [[ $COMP_LINE =~ \ --?m?cpu[=\ ]+([^ ]+) ]] && cpu=${BASH_REMATCH[1]}
    for word in "${words[@]}"; do
        [[ -z $cpu && $word == *.ini && -f $word ]] &&
            cpu=$(sed -nE 's/^\s*cpu\s*=\s*([-_.[:alnum:]]+).*/\1/Ip' "$word")
    done
    _mca_sweep_ask params --cpu "$cpu" --names
}

_mca_sweep_candidates() {
    if [[ $command == record && " ${words[*]:0:${#words[@]}-1} " == *' -- '* ]]; then
        [[ $option != -- || $current == */* ]] || compgen -c -- "$current" | sort -u
        return
    fi
    case $option in
    --cpu | -mcpu | --mcpu) _mca_sweep_cpus ;;
    --set | -set)
        if [[ $command == mca ]]; then
            _mca_sweep_parameters | sed 's/$/=/'
        else
            _mca_sweep_parameters | sed 's/.*/machine.&=\nsweep.&=/'
        fi
        ;;
    *)
        if [[ $current == -* ]]; then
            _mca_sweep_options
            ((${#words[@]} > 2)) || echo --version
        elif ((${#words[@]} == 2)); then
            _mca_sweep_commands
            compgen -f -X '!*.ini' -- "$current"
            compgen -d -- "$current"
        fi
        ;;
    esac
}

_mca_sweep() {
    # Bash's own words are also split at "=".
    local line=${COMP_LINE:0:COMP_POINT} words candidate
    read -ra words <<<"$line"
    [[ $line == *' ' ]] && words+=('')
    local current=${words[-1]} option=${words[-2]} command=run
    [[ $current == -*=* ]] && option=${current%%=*} current=${current#*=}
    ((${#words[@]} > 2)) && _mca_sweep_commands | grep -qxF -- "${words[1]}" && command=${words[1]}

    COMPREPLY=()
    while read -r candidate; do
        [[ $candidate == "$current"* ]] && COMPREPLY+=("$candidate")
    done < <(_mca_sweep_candidates)
    if [[ ${COMPREPLY[0]:-} == *= ]]; then
        compopt -o nospace 2>/dev/null
    elif ((${#words[@]} == 2)); then
        compopt -o filenames 2>/dev/null
    fi
    return 0
}

complete -o default -F _mca_sweep mca-sweep
