CREATE TABLE "access"."oauth_grants" (
	"space" text NOT NULL,
	"id" text NOT NULL,
	"client_id" text NOT NULL,
	"client_name" text NOT NULL,
	"redirect_uri" text NOT NULL,
	"resource" text NOT NULL,
	"code_hash" text NOT NULL,
	"code_challenge" text NOT NULL,
	"salt" text NOT NULL,
	"family_hash" text,
	"generation" bigint NOT NULL,
	"issued_at" bigint NOT NULL,
	CONSTRAINT "oauth_grants_space_id_pk" PRIMARY KEY("space","id")
);
--> statement-breakpoint
CREATE TABLE "access"."oauth_settings" (
	"space" text PRIMARY KEY NOT NULL,
	"enabled" boolean NOT NULL
);
--> statement-breakpoint
CREATE INDEX "oauth_grants_by_code" ON "access"."oauth_grants" USING btree ("code_hash");--> statement-breakpoint
CREATE INDEX "oauth_grants_by_family" ON "access"."oauth_grants" USING btree ("family_hash");