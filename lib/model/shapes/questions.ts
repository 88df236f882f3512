import { z } from "zod";
import { maybeText } from "./common";

const option = z.object({
  id: z.string(),
  label: z.string(),
  detail: maybeText,
  isTicked: z.boolean().nullable().describe("Null unless several may be chosen. Choosing it switches this."),
});

export const question = z
  .object({
    id: z.string().describe("New for each question, even for one that reads like the last."),
    text: z.string().describe("All that it shows above its choices."),
    summary: z.string().describe("The same in one line."),
    isSummaryWhole: z.boolean().describe("The summary leaves out nothing that a yes would allow."),
    options: z.array(option),
    takesText: z.boolean(),
    isSecret: z.boolean().describe("It asks for a password, which is not put on record."),
  })
  .meta({ id: "Question" });

export const answered = z.object({
  agentId: z.string(),
  agentName: z.string(),
  question,
  answer: maybeText.describe("The choice's label, or the text. Null for a password."),
  isConfirmed: z.boolean().describe("The question was seen to go, or to change."),
});

export type Question = z.infer<typeof question>;
export type QuestionOption = z.infer<typeof option>;
export type Answered = z.infer<typeof answered>;
