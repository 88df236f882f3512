CREATE TABLE "adoption_settings" (
	"id" text PRIMARY KEY DEFAULT 'adoption' NOT NULL,
	"auto" boolean NOT NULL,
	"folders" jsonb NOT NULL
);
--> statement-breakpoint
ALTER TABLE "agents" ADD COLUMN "found_name" jsonb;--> statement-breakpoint
ALTER TABLE "agents" ADD COLUMN "former_names" jsonb DEFAULT '[]'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "agents" ADD COLUMN "joined_by_itself" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "agents" ADD COLUMN "last_handle" jsonb;--> statement-breakpoint
ALTER TABLE "agents" ADD COLUMN "interrupted" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "agents" ADD COLUMN "dismissal" jsonb;--> statement-breakpoint
CREATE INDEX "agents_dismissed" ON "agents" USING btree ("id") WHERE "agents"."dismissal" is not null;--> statement-breakpoint
CREATE INDEX "agents_renamed" ON "agents" USING btree ("id") WHERE "agents"."former_names" <> '[]'::jsonb;