ALTER TABLE "queries"."activity_shapes" ADD COLUMN "audience" text DEFAULT 'owner' NOT NULL;--> statement-breakpoint
ALTER TABLE "queries"."shapes" ADD COLUMN "audience" text DEFAULT 'owner' NOT NULL;