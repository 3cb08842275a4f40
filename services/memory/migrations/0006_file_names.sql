DROP INDEX "memory"."steps_with_files";--> statement-breakpoint
ALTER TABLE "memory"."steps" ADD COLUMN "file_names" text[];--> statement-breakpoint
CREATE INDEX "steps_by_file_name" ON "memory"."steps" USING gin ("file_names") WHERE files is not null;