ALTER TABLE "swarm"."labelled" ADD COLUMN "blocked" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "swarm"."labelled" ADD COLUMN "gate" text;--> statement-breakpoint
ALTER TABLE "swarm"."labelled" ADD COLUMN "assignee_key" text DEFAULT '' NOT NULL;--> statement-breakpoint
CREATE INDEX "labelled_claimable" ON "swarm"."labelled" USING btree ("space","label","priority" DESC NULLS FIRST,"position") WHERE not finished and not blocked and gate is null;--> statement-breakpoint
CREATE INDEX "labelled_claimable_by_assignee" ON "swarm"."labelled" USING btree ("space","label","assignee_key","priority" DESC NULLS FIRST,"position") WHERE not finished and not blocked and gate is null;