CREATE TABLE "memory"."shared_repos" (
	"space" text NOT NULL,
	"stream" text NOT NULL,
	"author" text NOT NULL,
	"repo" text NOT NULL,
	CONSTRAINT "shared_repos_space_stream_pk" PRIMARY KEY("space","stream")
);
--> statement-breakpoint
ALTER TABLE "memory"."erasures" ADD COLUMN "author" text DEFAULT 'owner' NOT NULL;--> statement-breakpoint
ALTER TABLE "memory"."memories" ADD COLUMN "author" text DEFAULT 'owner' NOT NULL;--> statement-breakpoint
ALTER TABLE "memory"."memories" ADD COLUMN "visibility" text;