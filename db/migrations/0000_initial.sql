CREATE TABLE "accounts" (
	"id" text PRIMARY KEY NOT NULL,
	"account_id" text NOT NULL,
	"provider_id" text NOT NULL,
	"user_id" text NOT NULL,
	"access_token" text,
	"refresh_token" text,
	"id_token" text,
	"access_token_expires_at" timestamp (3) with time zone,
	"refresh_token_expires_at" timestamp (3) with time zone,
	"scope" text,
	"password" text,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "sessions" (
	"id" text PRIMARY KEY NOT NULL,
	"token" text NOT NULL,
	"user_id" text NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	"ip_address" text,
	"user_agent" text,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "sessions_token_unique" UNIQUE("token")
);
--> statement-breakpoint
CREATE TABLE "tokens" (
	"hash" text PRIMARY KEY NOT NULL,
	"user_id" text,
	"agent_id" text,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "users" (
	"id" text PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"email" text NOT NULL,
	"email_verified" boolean DEFAULT false NOT NULL,
	"image" text,
	"role" text DEFAULT 'viewer' NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "users_email_unique" UNIQUE("email")
);
--> statement-breakpoint
CREATE TABLE "verifications" (
	"id" text PRIMARY KEY NOT NULL,
	"identifier" text NOT NULL,
	"value" text NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "agents" (
	"id" text PRIMARY KEY NOT NULL,
	"seq" bigserial NOT NULL,
	"name" text NOT NULL,
	"workspace" text NOT NULL,
	"kind" text NOT NULL,
	"backend" text NOT NULL,
	"harness" text NOT NULL,
	"directory" text NOT NULL,
	"command" jsonb NOT NULL,
	"issue" text,
	"parent_id" text,
	"protected" boolean DEFAULT false NOT NULL,
	"adopted" boolean DEFAULT false NOT NULL,
	"demo" boolean DEFAULT false NOT NULL,
	"phase" text NOT NULL,
	"frozen" boolean DEFAULT false NOT NULL,
	"gate" jsonb,
	"run_id" text NOT NULL,
	"handle" jsonb,
	"pending_launch" jsonb,
	"wake_obstacle" text,
	"hibernated_in_batch_id" text,
	"survivors" integer DEFAULT 0 NOT NULL,
	"exit" jsonb,
	"conversation" jsonb,
	"task" text,
	"open_tasks" jsonb DEFAULT '[]'::jsonb NOT NULL,
	"snapshot" jsonb,
	"screen_hash" text,
	"handoff_hash" text,
	"rescue" jsonb,
	"run_started_at" timestamp (3) with time zone NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	"ended_at" timestamp (3) with time zone,
	CONSTRAINT "agents_seq_unique" UNIQUE("seq")
);
--> statement-breakpoint
CREATE TABLE "events" (
	"seq" bigint PRIMARY KEY NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"type" text NOT NULL,
	"actor" jsonb NOT NULL,
	"channel" text NOT NULL,
	"agent_id" text,
	"agent_name" text,
	"workspace" text,
	"demo" boolean NOT NULL,
	"operation_id" text,
	"verb" text,
	"outcome" text,
	"reason" text,
	"summary" text NOT NULL,
	"data" jsonb NOT NULL,
	"hash" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "texts" (
	"hash" text PRIMARY KEY NOT NULL,
	"text" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "operations" (
	"id" text PRIMARY KEY NOT NULL,
	"seq" bigserial NOT NULL,
	"batch_id" text NOT NULL,
	"verb" text NOT NULL,
	"agent_id" text NOT NULL,
	"status" text NOT NULL,
	"options" jsonb NOT NULL,
	"actor" jsonb NOT NULL,
	"channel" text NOT NULL,
	"reason" text,
	"approval" jsonb,
	"steps" jsonb NOT NULL,
	"receipt" jsonb NOT NULL,
	"summary" text,
	"created_at" timestamp (3) with time zone NOT NULL,
	"ended_at" timestamp (3) with time zone
);
--> statement-breakpoint
CREATE TABLE "messages" (
	"id" text PRIMARY KEY NOT NULL,
	"seq" bigserial NOT NULL,
	"agent_id" text NOT NULL,
	"operation_id" text,
	"purpose" text,
	"actor" jsonb NOT NULL,
	"channel" text NOT NULL,
	"text" text NOT NULL,
	"status" text NOT NULL,
	"detail" text,
	"run_id" text,
	"enters" integer DEFAULT 0 NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	"moved_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "accounts" ADD CONSTRAINT "accounts_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "sessions" ADD CONSTRAINT "sessions_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tokens" ADD CONSTRAINT "tokens_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tokens" ADD CONSTRAINT "tokens_agent_id_agents_id_fk" FOREIGN KEY ("agent_id") REFERENCES "public"."agents"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "operations" ADD CONSTRAINT "operations_agent_id_agents_id_fk" FOREIGN KEY ("agent_id") REFERENCES "public"."agents"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "messages" ADD CONSTRAINT "messages_agent_id_agents_id_fk" FOREIGN KEY ("agent_id") REFERENCES "public"."agents"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "tokens_agent" ON "tokens" USING btree ("agent_id");--> statement-breakpoint
CREATE INDEX "tokens_user" ON "tokens" USING btree ("user_id");--> statement-breakpoint
CREATE INDEX "verifications_identifier" ON "verifications" USING btree ("identifier");--> statement-breakpoint
CREATE UNIQUE INDEX "agents_registry_name" ON "agents" USING btree ("workspace","kind","name") WHERE "agents"."ended_at" is null;--> statement-breakpoint
CREATE INDEX "agents_name" ON "agents" USING btree ("name");--> statement-breakpoint
CREATE INDEX "agents_issue" ON "agents" USING btree (lower("issue"));--> statement-breakpoint
CREATE INDEX "agents_parent" ON "agents" USING btree ("parent_id");--> statement-breakpoint
CREATE INDEX "agents_ended" ON "agents" USING btree ("ended_at");--> statement-breakpoint
CREATE INDEX "events_agent" ON "events" USING btree ("agent_id","seq");--> statement-breakpoint
CREATE INDEX "events_agent_name" ON "events" USING btree ("agent_name","seq");--> statement-breakpoint
CREATE INDEX "events_operation" ON "events" USING btree ("operation_id");--> statement-breakpoint
CREATE INDEX "events_at" ON "events" USING btree ("at");--> statement-breakpoint
CREATE INDEX "events_outcomes" ON "events" USING btree ("seq") WHERE "events"."outcome" is not null;--> statement-breakpoint
CREATE UNIQUE INDEX "operations_one_holder" ON "operations" USING btree ("agent_id") WHERE "operations"."status" in ('running', 'blocked');--> statement-breakpoint
CREATE INDEX "operations_agent" ON "operations" USING btree ("agent_id","seq");--> statement-breakpoint
CREATE INDEX "operations_batch" ON "operations" USING btree ("batch_id");--> statement-breakpoint
CREATE INDEX "operations_status" ON "operations" USING btree ("status");--> statement-breakpoint
CREATE INDEX "messages_agent" ON "messages" USING btree ("agent_id","seq");--> statement-breakpoint
CREATE INDEX "messages_operation" ON "messages" USING btree ("operation_id");--> statement-breakpoint
CREATE INDEX "messages_open" ON "messages" USING btree ("seq") WHERE "messages"."status" in ('queued', 'typed', 'submitted');