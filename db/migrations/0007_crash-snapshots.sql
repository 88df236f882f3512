ALTER TABLE "agents" ADD COLUMN "pending_rescue" jsonb;--> statement-breakpoint
ALTER TABLE "agents" ADD COLUMN "rescue_failure" text;--> statement-breakpoint
CREATE INDEX "agents_pending_rescue" ON "agents" USING btree ("id") WHERE "agents"."pending_rescue" is not null;