import {
  type messages,
  type PGlite,
  parse,
  protocol,
  type QueryOptions,
  type Results,
  type Transaction,
} from "@electric-sql/pglite";
import { KEEP_PLAN } from "./built-once";
import { Plans } from "./plans";

interface Statement {
  name: string;
  parameterTypes: number[];
  /** The description of its rows, if it returns any. */
  description: messages.BackendMessage[];
}

const MAX_STATEMENTS = 200;

/** A longer one is an insert of many rows, whose text seldom comes again. */
const MAX_LENGTH = 10_000;

const { serialize } = protocol;

/** One without parameters would always keep its plan. */
function isWorthPreparing(text: string, parameters: unknown[]): boolean {
  return text.startsWith(KEEP_PLAN) || parameters.length > 0;
}

class Statements {
  /** By text, the least recently used first. */
  private readonly known = new Map<string, Statement>();
  private count = 0;

  constructor(
    private readonly client: PGlite,
    private readonly plans: Plans,
  ) {}

  run<Row>(text: string, parameters: unknown[], options?: QueryOptions): Promise<Results<Row>> {
    const { client } = this;
    return client.runExclusive(async () => {
      await this.plans.prepareFor(text, parameters);
      try {
        const { name, parameterTypes, description } = await this.prepare(text);
        const values = parameters.map((value, index) => {
          if (value === null || value === undefined) return null;
          return (client.serializers[parameterTypes[index] ?? 0] ?? String)(value);
        });
        await this.send(serialize.bind({ statement: name, values }));
        const answer = [...description, ...(await this.send(serialize.execute({})))];
        return parse.parseResults(answer, client.parsers, options)[0] as Results<Row>;
      } finally {
        await this.send(serialize.sync());
      }
    });
  }

  private async prepare(text: string): Promise<Statement> {
    if (text.length > MAX_LENGTH) return this.describe("", text);
    const statement = this.known.get(text) ?? (await this.create(text));
    this.known.delete(text);
    this.known.set(text, statement);
    return statement;
  }

  private async create(text: string): Promise<Statement> {
    const [oldest] = this.known;
    if (oldest && this.known.size >= MAX_STATEMENTS) {
      await this.send(serialize.close({ type: "S", name: oldest[1].name }));
      this.known.delete(oldest[0]);
    }
    return this.describe(`curfew_${++this.count}`, text);
  }

  /** One that has no name lasts only until the next. */
  private async describe(name: string, text: string): Promise<Statement> {
    await this.send(serialize.parse({ name, text }));
    const answer = await this.send(serialize.describe({ type: "S", name }));
    return {
      name,
      parameterTypes: parse.parseDescribeStatementResults(answer),
      description: answer.filter((message) => message.name === "rowDescription"),
    };
  }

  private send(message: Uint8Array): Promise<messages.BackendMessage[]> {
    return this.client.execProtocolStream(message, { syncToFs: false });
  }
}

/** PGlite parses a statement anew and describes it twice at each use, which is two thirds of a small one's cost. */
export function reuseStatements(client: PGlite): void {
  const plans = new Plans(client);
  const statements = new Statements(client, plans);
  const query = client.query.bind(client);
  const transaction = client.transaction.bind(client);

  client.query = async (text, parameters = [], options) => {
    if (!isWorthPreparing(text, parameters)) return query(text, parameters, options);
    await client._checkReady();
    return client._runExclusiveTransaction(() => statements.run(text, parameters, options));
  };
  client.transaction = (work) =>
    transaction((tx) => {
      const queryInside = tx.query;
      const reusing: Transaction["query"] = (text, parameters = [], options) =>
        isWorthPreparing(text, parameters) && !tx.closed
          ? statements.run(text, parameters, options)
          : queryInside(text, parameters, options);
      return work(Object.assign(tx, { query: reusing }));
    }).catch((error) => {
      plans.noteRollback();
      throw error;
    });
}
