from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.agents.fields import Fields
from quarterdeck.agents.meters import ClaudeMeter, CodexMeter
from quarterdeck.model.money import Tokens

counts = st.integers(0, 10**6)
tokens = st.builds(Tokens, counts, counts, counts, counts)
repeats = st.integers(1, 3)


def total(usages):
    return sum((usage.tokens for usage in usages), Tokens())


def as_codex(last, so_far):
    def spelt(t):
        return {
            "inputTokens": t.input + t.cache_read + t.cache_write,
            "cachedInputTokens": t.cache_read,
            "cacheWriteInputTokens": t.cache_write,
            "outputTokens": t.output,
        }

    return Fields({"last": spelt(last), "total": spelt(so_far)})


@given(tokens, st.lists(st.tuples(st.sampled_from(["resumed", "forked"]), tokens, repeats)))
def test_codex_counts_each_reply_once_and_nothing_from_before(earlier, replies):
    meter, totals = CodexMeter(), {"resumed": earlier, "forked": earlier}
    meter.total_seen("resumed", "m", as_codex(earlier, earlier), replayed=True)
    for thread, used, times in replies:
        totals[thread] += used
        for _ in range(times):
            meter.total_seen(thread, "m", as_codex(used, totals[thread]), replayed=False)
    assert total(meter.so_far()) == sum((used for _, used, _ in replies), Tokens())


@given(st.lists(st.tuples(counts, counts, repeats, st.booleans())))
def test_claude_counts_each_reply_once_across_results(replies):
    meter, booked = ClaudeMeter(), []
    for number, (fresh, output, times, result_follows) in enumerate(replies):
        opening = Fields({"input_tokens": fresh, "output_tokens": min(output, 1)})
        meter.reply_seen(str(number), "m", opening)
        meter.reply_seen(str(number), "", Fields({"output_tokens": output}))
        if result_follows:
            booked += meter.settle(Fields({}))
        for _ in range(times):
            meter.reply_seen(str(number), "m", opening)
    expected = sum((Tokens(fresh, output=output) for fresh, output, _, _ in replies), Tokens())
    assert total([*booked, *meter.so_far()]) == expected
    assert all(usage.nano is None and usage.model == "m" for usage in booked)
