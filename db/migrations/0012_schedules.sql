CREATE TABLE "schedules" (
	"id" text PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"workspace" text,
	"verb" text NOT NULL,
	"stop" text NOT NULL,
	"wake" text,
	"days" jsonb NOT NULL,
	"wake_days" jsonb,
	"zone" text NOT NULL,
	"continues" boolean NOT NULL,
	"next_stop_at" timestamp (3) with time zone NOT NULL,
	"put_off_to" timestamp (3) with time zone,
	"is_skipped" boolean DEFAULT false NOT NULL,
	"has_warned" boolean DEFAULT false NOT NULL,
	"night" jsonb,
	"created_by" jsonb NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "schedules_name_unique" UNIQUE("name")
);
--> statement-breakpoint
-- A standing approval of every verb covers the new one too.
UPDATE "standing_approvals" SET "verbs" = "verbs" || '["interrupt"]'::jsonb
WHERE "verbs" @> '["kill", "force-kill", "hibernate", "wake", "pause", "unpause"]'::jsonb;
