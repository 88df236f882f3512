ALTER TABLE "agents" ADD COLUMN "origin" text;--> statement-breakpoint
ALTER TABLE "agents" ADD COLUMN "tool" jsonb;--> statement-breakpoint
ALTER TABLE "agents" ADD COLUMN "machine" text;