#include "daemon/api/methods.h"
#include "proto/pack.h"
#include "proto/value.h"

/* A daemon without tokens takes any, so that clients can be given theirs first. */
enum progress method_auth(struct call *call)
{
    const msgpack_object *secret = call->arguments.values[ARGUMENT_TOKEN];
    const struct token *tokens = call->service->policy->tokens;
    if (!secret || secret->type != MSGPACK_OBJECT_STR)
        return CALL_FAIL(call, ERROR_BAD_REQUEST, "auth needs token, a string");
    const struct token *token = tokens_find(tokens, value_text(secret));
    call->grant = token ? &token->grant : tokens_default_grant(tokens);
    if (call->grant->right == RIGHT_NONE)
        return CALL_FAIL(call, ERROR_UNAUTHENTICATED, "the token is not one of this daemon's");
    pack_map(&call->result, 2);
    pack_string(&call->result, "rights");
    pack_string(&call->result, right_name(call->grant->right));
    pack_string(&call->result, "prefix");
    pack_string(&call->result, call->grant->prefix);
    return CALL_DONE;
}
