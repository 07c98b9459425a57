# Bash completion for hslab. Tools, verbs, options and choices all come from --help.

_hslab() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} help pattern
    if [ "$COMP_CWORD" = 1 ]; then
        help=$("${COMP_WORDS[0]}" --help)
        pattern='/^Tools/,/^$/s/^  ([a-z0-9]+) .*/\1/p'
    else
        # The word after the tool may be a verb, which has fewer options.
        local words=("${COMP_WORDS[1]}")
        if [[ $COMP_CWORD -gt 2 && ${COMP_WORDS[2]} != -* ]]; then words+=("${COMP_WORDS[2]}"); fi
        help=$(HSLAB_SERIAL=1 "${COMP_WORDS[0]}" "${words[@]}" --help 2>/dev/null)
        if [[ $word == -* ]]; then
            pattern='s/^  (-., |    )(--[a-z-]+).*/\2/p'
        elif [[ $previous =~ ^--[a-z-]+$ ]]; then
            pattern="s/^  (-., |    )$previous ([^ ]+[|][^ ]+).*/\\2/p"
        elif [ "$COMP_CWORD" = 2 ]; then
            pattern='s/^Usage: hslab [^ ]+ ([a-z|]+) .*/\1/p'
        fi
    fi
    # Capitals among the choices stand for values. With no match, bash offers files.
    mapfile -t COMPREPLY < <(compgen -X '*[[:upper:]]?*' \
        -W "$(sed -nE "${pattern:-}" <<<"$help" | tr '|' ' ')" -- "$word")
}

complete -o default -F _hslab hslab
