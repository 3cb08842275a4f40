CREATE TABLE "swarm"."swarms" (
	"space" text NOT NULL,
	"id" text NOT NULL,
	"read_through" bigint NOT NULL,
	"erased_turns" bigint NOT NULL,
	"erased_tokens" bigint NOT NULL,
	CONSTRAINT "swarms_space_id_pk" PRIMARY KEY("space","id")
);
--> statement-breakpoint
CREATE TABLE "swarm"."labelled" (
	"space" text NOT NULL,
	"task" text NOT NULL,
	"label" text NOT NULL,
	"finished" boolean NOT NULL,
	"priority" integer NOT NULL,
	"position" bigint NOT NULL,
	CONSTRAINT "labelled_space_task_label_pk" PRIMARY KEY("space","task","label")
);
--> statement-breakpoint
CREATE INDEX "labelled_in_order" ON "swarm"."labelled" USING btree ("space","label","finished","priority" DESC NULLS FIRST,"position");