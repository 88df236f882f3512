ALTER TABLE "templates" ADD COLUMN "open_to_agents" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "templates" ADD COLUMN "operator_choices" jsonb DEFAULT '[]'::jsonb NOT NULL;