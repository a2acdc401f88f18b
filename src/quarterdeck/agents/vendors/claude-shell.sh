# Claude Code runs this before each shell command, which would otherwise inherit its key.
[ -z "${QD_USERS_ENV_FILE-}" ] || . "$QD_USERS_ENV_FILE"
unset ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_CUSTOM_HEADERS ANTHROPIC_FOUNDRY_API_KEY CLAUDE_CODE_OAUTH_TOKEN
