CREATE TABLE "replicas" (
	"id" text PRIMARY KEY NOT NULL,
	"machine" text NOT NULL,
	"url" text NOT NULL,
	"key" text NOT NULL,
	"locks" jsonb NOT NULL,
	"seen_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "shared_secrets" (
	"name" text PRIMARY KEY NOT NULL,
	"value" text NOT NULL
);
--> statement-breakpoint
ALTER TABLE "agents" ADD COLUMN "uncopied" boolean DEFAULT false NOT NULL;