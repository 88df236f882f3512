/** The keys that a person can press in an agent's terminal from its page. */
export const ANSWER_KEYS = ["Enter", "Escape", "Up", "Down", "Left", "Right", ..."yn123456789"] as const;
