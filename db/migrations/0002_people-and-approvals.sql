CREATE TABLE "requests" (
	"id" text PRIMARY KEY NOT NULL,
	"seq" bigserial NOT NULL,
	"batch_id" text NOT NULL,
	"status" text NOT NULL,
	"verb" text NOT NULL,
	"targets" jsonb NOT NULL,
	"workspaces" jsonb NOT NULL,
	"options" jsonb NOT NULL,
	"actor" jsonb NOT NULL,
	"user_id" text,
	"channel" text NOT NULL,
	"reason" text,
	"requirements" jsonb NOT NULL,
	"escalation" text NOT NULL,
	"escalates_operation_id" text,
	"reminders" integer DEFAULT 0 NOT NULL,
	"overridden" boolean DEFAULT false NOT NULL,
	"decided_by" jsonb,
	"summary" text,
	"created_at" timestamp (3) with time zone NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	"decided_at" timestamp (3) with time zone,
	CONSTRAINT "requests_seq_unique" UNIQUE("seq"),
	CONSTRAINT "requests_batch_id_unique" UNIQUE("batch_id")
);
--> statement-breakpoint
CREATE TABLE "reviews" (
	"request_id" text NOT NULL,
	"user_id" text NOT NULL,
	"user_name" text NOT NULL,
	"approves" boolean NOT NULL,
	"comment" text,
	"at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "reviews_request_id_user_id_pk" PRIMARY KEY("request_id","user_id")
);
--> statement-breakpoint
CREATE TABLE "standing_approvals" (
	"id" text PRIMARY KEY NOT NULL,
	"holder" text NOT NULL,
	"holder_id" text,
	"holder_name" text,
	"verbs" jsonb NOT NULL,
	"workspace" text,
	"own_only" boolean NOT NULL,
	"reason" text NOT NULL,
	"granted_by" jsonb NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"expires_at" timestamp (3) with time zone
);
--> statement-breakpoint
CREATE TABLE "text_uses" (
	"hash" text NOT NULL,
	"agent_id" text NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "text_uses_hash_agent_id_pk" PRIMARY KEY("hash","agent_id")
);
--> statement-breakpoint
CREATE TABLE "deliveries" (
	"id" text PRIMARY KEY NOT NULL,
	"seq" bigserial NOT NULL,
	"webhook_id" text NOT NULL,
	"notice" jsonb NOT NULL,
	"status" text NOT NULL,
	"attempts" integer DEFAULT 0 NOT NULL,
	"failure" text,
	"created_at" timestamp (3) with time zone NOT NULL,
	"attempted_at" timestamp (3) with time zone,
	"due_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "webhooks" (
	"id" text PRIMARY KEY NOT NULL,
	"url" text NOT NULL,
	"format" text NOT NULL,
	"topics" jsonb NOT NULL,
	"secret" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "templates" (
	"name" text PRIMARY KEY NOT NULL,
	"description" text,
	"command" text NOT NULL,
	"directory" text,
	"backend" text,
	"harness" text,
	"variables" jsonb DEFAULT '[]'::jsonb NOT NULL
);
--> statement-breakpoint
CREATE TABLE "workspaces" (
	"name" text PRIMARY KEY NOT NULL,
	"managers" jsonb DEFAULT '[]'::jsonb NOT NULL,
	"rules" jsonb DEFAULT '{}'::jsonb NOT NULL
);
--> statement-breakpoint
ALTER TABLE "tokens" ADD COLUMN "id" text DEFAULT 'tok_' || left(md5(random()::text), 16) NOT NULL;--> statement-breakpoint
ALTER TABLE "tokens" ADD COLUMN "label" text;--> statement-breakpoint
ALTER TABLE "tokens" ADD COLUMN "expires_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "tokens" ADD COLUMN "last_used_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "agents" ADD COLUMN "spawned_by" text;--> statement-breakpoint
ALTER TABLE "operations" ADD COLUMN "request_id" text;--> statement-breakpoint
ALTER TABLE "reviews" ADD CONSTRAINT "reviews_request_id_requests_id_fk" FOREIGN KEY ("request_id") REFERENCES "public"."requests"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "text_uses" ADD CONSTRAINT "text_uses_hash_texts_hash_fk" FOREIGN KEY ("hash") REFERENCES "public"."texts"("hash") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "deliveries" ADD CONSTRAINT "deliveries_webhook_id_webhooks_id_fk" FOREIGN KEY ("webhook_id") REFERENCES "public"."webhooks"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "requests_pending" ON "requests" USING btree ("seq") WHERE "requests"."status" = 'pending';--> statement-breakpoint
CREATE INDEX "requests_escalation" ON "requests" USING btree ("escalates_operation_id");--> statement-breakpoint
CREATE INDEX "text_uses_agent" ON "text_uses" USING btree ("agent_id");--> statement-breakpoint
CREATE INDEX "deliveries_due" ON "deliveries" USING btree ("due_at") WHERE "deliveries"."status" = 'pending';--> statement-breakpoint
CREATE INDEX "deliveries_webhook" ON "deliveries" USING btree ("webhook_id","attempted_at");--> statement-breakpoint
CREATE UNIQUE INDEX "users_name" ON "users" USING btree (lower("name"));--> statement-breakpoint
ALTER TABLE "tokens" ADD CONSTRAINT "tokens_id_unique" UNIQUE("id");--> statement-breakpoint
INSERT INTO "standing_approvals" ("id", "holder", "verbs", "own_only", "reason", "granted_by") VALUES (
  'standing_default', 'agents', '["kill", "force-kill", "hibernate", "wake", "pause", "unpause"]', true,
  'an agent may act on itself and on what it spawned', '{"type": "system", "id": "curfew", "name": "Curfew"}'
);--> statement-breakpoint
UPDATE "tokens" SET "label" = 'client.json' WHERE "user_id" IS NOT NULL;--> statement-breakpoint
INSERT INTO "text_uses" ("hash", "agent_id", "at")
SELECT "used"."hash", "used"."agent_id", max("used"."at") FROM (
  SELECT unnest(ARRAY["screen_hash", "handoff_hash"]) AS "hash", "id" AS "agent_id", coalesce("ended_at", now()) AS "at" FROM "agents"
  UNION ALL
  SELECT unnest(ARRAY["receipt" ->> 'screenHash', "receipt" -> 'handoff' ->> 'hash']), "agent_id", "created_at" FROM "operations"
  UNION ALL
  SELECT "data" ->> 'screenHash', "agent_id", "at" FROM "events" WHERE "type" = 'agent.exited'
) AS "used" JOIN "texts" ON "texts"."hash" = "used"."hash" GROUP BY 1, 2;
--> statement-breakpoint
-- A screen that a later one replaced has no known owner, and can be purged by age.
INSERT INTO "text_uses" ("hash", "agent_id", "at")
SELECT "hash", '', now() FROM "texts" WHERE "hash" NOT IN (SELECT "hash" FROM "text_uses");
