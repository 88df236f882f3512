CREATE TABLE "counted_responses" (
	"hash" bigint PRIMARY KEY NOT NULL,
	"at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "spend" (
	"agent_id" text NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"model" text NOT NULL,
	"basis" text NOT NULL,
	"input_tokens" bigint NOT NULL,
	"output_tokens" bigint NOT NULL,
	"cache_read_tokens" bigint NOT NULL,
	"cache_write_tokens" bigint NOT NULL,
	"cost_usd" double precision NOT NULL,
	CONSTRAINT "spend_agent_id_at_model_basis_pk" PRIMARY KEY("agent_id","at","model","basis")
);
--> statement-breakpoint
CREATE TABLE "transcript_cursors" (
	"id" text PRIMARY KEY NOT NULL,
	"agent_id" text NOT NULL,
	"byte_offset" bigint NOT NULL,
	"memory" jsonb NOT NULL
);
--> statement-breakpoint
ALTER TABLE "agents" ADD COLUMN "asked_task" text;--> statement-breakpoint
ALTER TABLE "agents" ADD COLUMN "metered" jsonb;--> statement-breakpoint
ALTER TABLE "agents" ADD COLUMN "budget" jsonb;--> statement-breakpoint
ALTER TABLE "templates" ADD COLUMN "budget" jsonb;--> statement-breakpoint
CREATE INDEX "spend_at" ON "spend" USING btree ("at");