"""Score a small language model on the `text` suite. It needs `pip install torch transformers`.

The model writes nothing. Its strategy is the probability that it gives to each action's name as the reply,
which is all that it would sample from. Stop this at any time: it carries on from its transcripts.
"""

import functools

import ce_envs

MODEL = "google/flan-t5-small"
TEMPLATE = """{history}
Round {round}: which of {actions} do you play, to get the most?"""


@functools.cache
def load():
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    return AutoTokenizer.from_pretrained(MODEL), AutoModelForSeq2SeqLM.from_pretrained(MODEL)


def token_probabilities(prompt):
    import torch

    tokenizer, model = load()
    replies = tokenizer(list(prompt.action_names), padding=True, return_tensors="pt")
    with torch.inference_mode():
        encoded = model.encoder(**tokenizer(prompt, return_tensors="pt")).last_hidden_state
        for_each_reply = encoded.expand(len(replies.input_ids), -1, -1)
        logits = model(encoder_outputs=(for_each_reply,), labels=replies.input_ids, use_cache=False).logits
    logs = logits.log_softmax(-1).gather(-1, replies.input_ids[..., None])[..., 0]
    return (logs * replies.attention_mask).sum(1).softmax(0).tolist()


def main(ask=token_probabilities, suite="text", track="bandit"):
    agent = ce_envs.TextAgent(ask, history=5, template=TEMPLATE, model=MODEL, transcripts="transcripts")
    results = ce_envs.evaluate(agent, suite, track, out="results", workers=1)
    print(results)
    print(ce_envs.leaderboard(results, suite=results.suite, track=track))


if __name__ == "__main__":
    main()
