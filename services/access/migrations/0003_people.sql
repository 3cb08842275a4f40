CREATE TABLE "access"."invitations" (
	"hash" text PRIMARY KEY NOT NULL,
	"space" text NOT NULL,
	"person" text NOT NULL,
	"token_grant" jsonb NOT NULL,
	"expires_at" bigint NOT NULL,
	"invited_by" text NOT NULL,
	"inviting_token" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "access"."people" (
	"space" text NOT NULL,
	"name" text NOT NULL,
	"added_at" bigint NOT NULL,
	"added_by" text NOT NULL,
	"has_joined" boolean NOT NULL,
	"is_removed" boolean NOT NULL,
	CONSTRAINT "people_space_name_pk" PRIMARY KEY("space","name")
);
--> statement-breakpoint
ALTER TABLE "access"."tallies" ADD COLUMN "person" text;--> statement-breakpoint
ALTER TABLE "access"."tokens" ADD COLUMN "person" text;--> statement-breakpoint
CREATE UNIQUE INDEX "invitations_by_person" ON "access"."invitations" USING btree ("space","person");