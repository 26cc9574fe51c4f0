"""The one story that every framework plays: look up the refund policy, ask for a refund, answer."""

SYSTEM = "CANARY_SYSTEM You are a support agent."
PROMPT = "CANARY_PROMPT I am Zoë Example, refund my order 1138"
ANSWER = "CANARY_ANSWER Refund of 40 EUR issued for order 1138."
POLICY = "CANARY_DOC Refunds are allowed within 30 days."
POLICY_PATH = "kb/refund-policy.md"
END_USER = "CANARY_USER@example.com"
MODEL = "gpt-4.1"
