ALTER TABLE "users" ADD COLUMN "has_signed_in" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "agents" ADD COLUMN "owner" jsonb;--> statement-breakpoint
-- Spawned by a person, or by their MCP client, whose id is that of a token which may have been revoked since.
UPDATE "agents" SET "owner" = jsonb_build_object('id', "users"."id", 'name', "users"."name")
FROM (
  SELECT "id" AS "actor_id", "id" AS "user_id" FROM "users"
  UNION SELECT "id", "user_id" FROM "tokens"
  UNION SELECT "data" ->> 'tokenId', "data" ->> 'userId' FROM "events" WHERE "type" = 'token.created'
) AS "spawners" JOIN "users" ON "users"."id" = "spawners"."user_id"
WHERE "agents"."spawned_by" = "spawners"."actor_id";
--> statement-breakpoint
-- Only the log knows who adopted an agent, and the name of someone who has been removed.
UPDATE "agents" SET "owner" = (
  SELECT "actor" - 'type' FROM "events"
  WHERE "agent_id" = "agents"."id" AND "actor" ->> 'type' = 'person'
    AND ("type" = 'agent.spawned' OR ("type" = 'agent.adopted' AND "agents"."spawned_by" IS NULL AND "agents"."parent_id" IS NULL))
  ORDER BY "seq" LIMIT 1
) WHERE "owner" IS NULL;
--> statement-breakpoint
WITH RECURSIVE "owned" AS (
  SELECT "id", "owner" FROM "agents" WHERE "owner" IS NOT NULL
  UNION
  SELECT "child"."id", "owned"."owner" FROM "agents" AS "child" JOIN "owned" ON "child"."parent_id" = "owned"."id"
  WHERE "child"."owner" IS NULL
)
UPDATE "agents" SET "owner" = "owned"."owner" FROM "owned" WHERE "agents"."id" = "owned"."id" AND "agents"."owner" IS NULL;
--> statement-breakpoint
UPDATE "users" SET "has_signed_in" = true WHERE "id" IN (
  SELECT "user_id" FROM "tokens" WHERE "last_used_at" IS NOT NULL
  UNION SELECT "actor" ->> 'id' FROM "events" WHERE "actor" ->> 'type' = 'person'
);
