/** `records` is anything stored, `vitals` what was last observed, `adoptable` what could be adopted. */
export const TOPICS = ["records", "vitals", "adoptable"] as const;

export type Topic = (typeof TOPICS)[number];
