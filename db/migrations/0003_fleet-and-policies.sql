CREATE TABLE "fleet_gate" (
	"id" text PRIMARY KEY DEFAULT 'fleet' NOT NULL,
	"gate" jsonb NOT NULL
);
--> statement-breakpoint
CREATE TABLE "idempotent_calls" (
	"id" text PRIMARY KEY NOT NULL,
	"fingerprint" text NOT NULL,
	"status" integer,
	"answer" text,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
ALTER TABLE "workspaces" ADD COLUMN "policies" jsonb DEFAULT '{}'::jsonb NOT NULL;--> statement-breakpoint
CREATE INDEX "agents_run" ON "agents" USING btree ("run_id");