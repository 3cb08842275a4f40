DROP INDEX "models"."sessions_by_recency";--> statement-breakpoint
ALTER TABLE "models"."sessions" ADD COLUMN "author" text DEFAULT 'owner' NOT NULL;--> statement-breakpoint
CREATE INDEX "sessions_by_recency" ON "models"."sessions" USING btree ("space","author","position");