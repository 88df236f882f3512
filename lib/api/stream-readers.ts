// What the readers of the event stream share, so that a further reader costs little more than its socket.

import { PID_HEADER } from "@/lib/model/headers";
import { HEARTBEAT_MS } from "@/lib/model/heartbeat";
import type { EventView } from "@/lib/model/shapes/log";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { authenticate } from "@/lib/use-cases/auth/authenticate";
import { eventsAfter } from "@/lib/use-cases/log/list";
import { asError, batched } from "@/lib/util/batched";
import { CurfewError } from "@/lib/util/errors";
import { LIMITS } from "@/lib/util/limits";

export const EVENTS_PER_READ = 200;

/** All that `authenticate` looks at. */
const CALLER_HEADERS = ["authorization", "cookie", "user-agent", PID_HEADER];

/** Like `batched`, with one `answer` for all the calls whose questions have the same key. */
function answeredOnce<Question, Answer>(
  keyOf: (question: Question) => unknown,
  answer: (runtime: Runtime, question: Question) => Promise<Answer>,
): (runtime: Runtime, question: Question) => Promise<Answer> {
  return batched((runtime: Runtime, questions: Question[]) => {
    const answers = new Map<unknown, Promise<Answer | Error>>();
    return Promise.all(
      questions.map((question) => {
        const key = keyOf(question);
        const shared = answers.get(key) ?? answer(runtime, question).catch(asError);
        answers.set(key, shared);
        return shared;
      }),
    );
  });
}

/** Readers that have caught up are all at the same place, and so share one read. */
export const readEventsAfter = answeredOnce<number, EventView[]>(
  (seq) => seq,
  ({ db }, seq) => eventsAfter(db, seq, EVENTS_PER_READ),
);

export const authenticateReader = answeredOnce<Headers, Context>(
  (headers) => CALLER_HEADERS.map((name) => headers.get(name)).join("\n"),
  authenticate,
);

interface Reader {
  callerId: string;
  onBeat(): void;
}

const audiences = new WeakMap<Runtime, { readers: Set<Reader>; timer?: NodeJS.Timeout }>();

function tooMany(message: string): CurfewError {
  return new CurfewError(
    "RESOURCE_EXHAUSTED",
    message,
    "Close a stream that is not needed, or poll GET /log.",
  );
}

/** Throws at the limit. All readers beat together, so that their reads merge. Returns a function to leave with. */
export function joinReaders({ runtime, actor, userId }: Context, onBeat: () => void): () => void {
  const audience = audiences.get(runtime) ?? { readers: new Set<Reader>() };
  audiences.set(runtime, audience);
  const { readers } = audience;
  const reader = { callerId: userId ?? actor.id, onBeat };
  if (
    [...readers].filter(({ callerId }) => callerId === reader.callerId).length >=
    LIMITS.streamReadersPerCaller
  )
    throw tooMany(
      `You have ${LIMITS.streamReadersPerCaller} event streams open, which is the limit for one caller.`,
    );
  if (readers.size >= LIMITS.streamReaders)
    throw tooMany(`This server has ${LIMITS.streamReaders} event streams open, which is its limit.`);
  if (readers.size === 0)
    audience.timer = setInterval(() => {
      for (const each of readers) each.onBeat();
    }, HEARTBEAT_MS);
  readers.add(reader);
  return () => {
    if (readers.delete(reader) && readers.size === 0) clearInterval(audience.timer);
  };
}
