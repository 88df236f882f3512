import { type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { ID_TAG_LENGTH, NO_VERB } from "@/lib/model/outcome-facts";
import { unique } from "@/lib/util/collections";

// What a search reads of an event. The filter and the block summaries both use these, so they cannot drift apart.

/** The people that the "Approved by" column names, as a JSON array. */
export const approvers = sql`case
  when events.data -> 'approval' ->> 'kind' in ('review', 'confirmation', 'override')
  then coalesce(events.data -> 'approval' -> 'reviewers', jsonb_build_array(events.data -> 'approval' -> 'by'))
  else '[]'::jsonb end`;

const outcomeText = sql`concat_ws(chr(10),
  events.outcome,
  case when events.verb is null then ${NO_VERB}::text end,
  events.data -> 'requestedBy' -> 'actor' ->> 'name',
  events.data -> 'requestedBy' ->> 'channel',
  events.data -> 'approval' ->> 'reason',
  case events.data -> 'approval' ->> 'kind'
    when 'confirmation' then 'sole operator'
    when 'not-needed' then 'not needed'
    when 'standing' then 'standing approval'
    when 'override' then 'override'
    when 'review' then 'approved by'
  end,
  (select string_agg(person ->> 'name', chr(10)) from jsonb_array_elements(${approvers}) as person))`;

/** Its fields, one to a line. */
export const searchedText = sql<string>`concat_ws(chr(10),
  events.agent_name, events.reason, events.summary, events.type, events.actor ->> 'name', events.channel,
  events.verb, replace(events.verb, '-', ' '),
  case when events.demo then 'demo' end,
  case when events.outcome is not null then ${outcomeText} end)`;

/** Apart from the text, or a short word such as "ada" or "12" would be found in ids by chance. */
export const searchedIds = sql<string>`concat_ws(chr(10),
  events.agent_id, events.operation_id, events.data ->> 'requestId', events.data ->> 'batchId',
  (select batch_id from operations where operations.id = events.operation_id))`;

/** An id, its start, or a long piece of one. */
export function looksLikeId(word: string): boolean {
  return /^([a-z]+_\w+|[0-9a-f]{8,})$/i.test(word);
}

export function looksLikeIdTag(word: string): boolean {
  return word.length === ID_TAG_LENGTH && /^[0-9a-f]+$/i.test(word);
}

/** A phrase in double quotes is one word. No word holds a line break, so none spans two fields. */
export function wordsOf(search = ""): string[] {
  return unique([...search.matchAll(/"([^"\n]+)"|\S+/g)].map(([word, phrase]) => phrase ?? word));
}

/** Beyond ASCII, `lower` alone keeps "νικος" from "ΝΙΚΟΣ", and on some databases "i" from "İ". */
export function lowerFor(typed: string): (text: SQLWrapper | string) => SQL {
  if (/^[ -~]*$/.test(typed)) return (text) => sql`lower(${text})`;
  return (text) => sql`replace(replace(lower(${text}), 'ς', 'σ'), ${"i\u0307"}, 'i')`;
}

export function contains(text: SQLWrapper, word: string): SQL {
  const lower = lowerFor(word);
  return sql`${lower(text)} like ${lower(`%${word.replace(/[\\%_]/g, "\\$&")}%`)}`;
}
