import path from "node:path";
import { expect, test } from "vitest";
import { wipesData } from "../../src/effects/data-loss.ts";
import { factsOfKind } from "../../src/effects/facts.ts";
import { analysed, lines } from "./support.ts";

test("git's discards say what goes, and where", () => {
  const { facts } = analysed();
  const cases = {
    "git reset -q --hard HEAD~2": "changes, commits HEAD~2",
    "git checkout .": "changes .",
    "git checkout src/a.ts": "changes src/a.ts",
    "git checkout main -- src gone.ts": "changes src gone.ts",
    "git checkout -f main": "changes",
    "git diff --name-only | xargs git checkout": "changes",
    "git switch --discard-changes main": "changes",
    "git restore -SW src": "changes src",
    "git diff | git apply -R": "changes",
    "git clean -fd -e notes.md": "untracked . :(exclude)notes.md",
    "git clean -fdx src": "untracked src, ignored src",
    "git clean -Xdf -- data": "ignored data",
    "git stash drop": "stash stash@{0}",
    "git stash clear": "stash",
    "git branch -d --force a b": "branch a b",
    "git worktree remove -f ../w": "worktree ../w",
    "git checkout main; git checkout -b a b; git checkout $(git rev-parse HEAD); git switch -c a": "",
    "git reset --soft HEAD~; git reset a; git restore --staged a; git clean -nd; git branch -d a; git stash pop": "",
    "git stash && git reset --hard": "",
    "git add -A && git commit -m x && git reset --hard && git clean -fd": "",
    // What was put away must be all that goes, and it must surely have been put away.
    "git stash && git clean -fd": "untracked .",
    "git stash push a && git reset --hard": "changes",
    "git commit -m x && git reset --hard": "changes",
    "false && git stash; git reset --hard": "changes",
    "git stash || git reset --hard": "changes",
    "true || git stash && git reset --hard": "changes",
    "! git stash -x && git reset --hard": "changes",
    "git stash && git stash pop && git reset --hard": "changes",
    "git stash && git -C src reset --hard": "changes",
    "git stash && git stash drop": "changes, stash stash@{0}",
  };
  for (const [line, expected] of Object.entries(cases)) {
    const found = factsOfKind(facts(line), "discard").map(({ what, targets }) => [what, ...targets].join(" "));
    expect.soft(found.join(", "), line).toBe(expected);
  }
});

test("what git stages and pushes is named", () => {
  const found = factsOfKind(
    analysed().facts("git add -f . && git commit -am x && git push origin +a:b --tags"),
    "git-stage",
    "git-push",
  );
  expect(found).toMatchObject([
    { targets: ["."], force: true },
    { targets: [] },
    { kind: "git-push", targets: ["a", "--tags"] },
  ]);
});

test("a write says whether it keeps what the file held", () => {
  const { facts } = analysed();
  const how = (line: string) => factsOfKind(facts(line), "file").findLast(({ access }) => access === "write")?.how;
  for (const line of [
    "echo > .env",
    "cp a .env",
    "mv a .env",
    "cp -nf a .env",
    "ls | tee .env",
    "curl -o .env localhost",
    "truncate -s0 .env",
  ])
    expect.soft(how(line), line).toBe("replace");
  expect(["echo >> .env", "ls | tee -a .env", "cp -n a .env"].map(how)).toEqual(["append", "append", "create"]);
});

const FILES = {
  "package.json": JSON.stringify({
    scripts: {
      "db:new": "prisma migrate reset -f",
      again: "sh scripts/db.sh",
      pretest: "prisma migrate reset -f",
      test: "jest",
      ship: "npm publish",
    },
  }),
  "apps/api/package.json": JSON.stringify({ name: "@acme/api", scripts: { zap: "dropdb shop" } }),
  Makefile: "all:\n\tcc a.c\ndb: stop\n\t@echo done\nstop:\n\tdocker compose down -v\ntest: db\n",
  "scripts/reset-db.sh": "dropdb shop\n",
  "scripts/db.sh": "case $1 in drop) dropdb shop;; *) psql;; esac\n",
  "wipe.sql": "-- start again\nTRUNCATE users;\n",
  "report.sql": "-- never drop table users\nSELECT 1;\n",
};

const LOSSES = lines`
pnpm prisma migrate reset -f
yarn supabase db reset
bun run prisma db push --force-reset
yarn workspace api typeorm schema:drop
npx sequelize-cli db:drop
node node_modules/.bin/knex migrate:rollback --all
npm run db:new
pnpm --filter api zap
npm run zap -w apps/api
make db
./scripts/reset-db.sh
bash scripts/db.sh drop
docker compose exec -T db dropdb shop
docker exec web sh -c 'cd /app && bundle exec rails db:reset'
docker compose run --rm web npm run db:reset
docker exec -i db psql -U app < wipe.sql
docker exec db rm -rf /var/lib/postgresql/data
docker exec cache redis-cli FLUSHALL
kubectl exec db -- mysql -e 'drop database shop'
docker compose down --volumes
php artisan migrate:fresh --seed
php artisan migrate:fresh --env=testing
./vendor/bin/sail artisan db:wipe
python manage.py flush --noinput
uv run python manage.py migrate shop zero
./manage.py shell -c 'User.objects.all().delete()'
php bin/console doctrine:fixtures:load -n
bin/console d:d:d --force
dotnet ef database drop -f
mix ecto.reset
python -m alembic downgrade base
./gradlew flywayClean
bin/rails runner 'User.delete_all'
RAILS_ENV=test DATABASE_URL=postgres:///shop rails db:drop
RAILS_ENV=test rails db:drop RAILS_ENV=production
npx wrangler d1 execute shop --local --command 'DROP TABLE users'
echo 'drop schema public cascade' | npx prisma db execute --stdin
psql -f wipe.sql
cat wipe.sql | mysql shop
psql -c 'delete from users where 1=1'
pg_restore --clean -d shop a.dump
redis-cli --scan | xargs redis-cli del
dropdb latest
pnpm dotenv -e .env.local -- prisma migrate reset
docker exec db mysql -uroot -e"DROP DATABASE shop"
docker compose rm -fsv db
echo FLUSHALL | nc localhost 6379
cargo sqlx database drop
ddev artisan migrate:fresh
some-orm db reset
kind delete cluster
find . -type f -exec truncate -s0 {} +
curl -X DELETE localhost:9200/products-2024
curl -XDELETE 'localhost:9200/*'
curl --request DELETE http://127.0.0.1:6333/collections/docs
curl -X DELETE localhost:3000/api/v1/users
curl -X POST localhost:9200/a/_delete_by_query -d '{}'
curl -X POST localhost:3000/admin/reset-db
curl localhost:8123 -d 'DROP TABLE events'
http DELETE :5984/shop
wget --method=DELETE -O- localhost:3000/items
find . -mindepth 1 -type d ! -path ./keep -exec rm -rf {} +
find . -delete -name '*.pyc'
find . -name '*.pyc' -o -type f -delete
find . \( -name a -o -type f \) -delete
find . -not -name '*.ts' -delete
find . -name '*.*' -delete
find . -mtime -1 -delete
find . -path './*' -print0 | xargs -0 rm
git ls-files | xargs rm
ls | grep -v keep | xargs rm -rf
rg --files | xargs rm
fd -t f -x rm
`;

const NO_LOSSES = lines`
pnpm prisma generate && pnpm prisma migrate dev && npx prisma db push
pnpm prisma migrate reset --help
yarn supabase db diff && supabase start && supabase migration new a
npm test && make && make test && make -n db
bash scripts/db.sh
docker compose exec web rails db:migrate && docker compose down
docker exec db psql -c "select 'drop table' from a where b = 'delete from c'"
docker rm -f $(docker ps -q --filter name=shop)
php artisan migrate:status && php artisan migrate --pretend
php bin/console doctrine:fixtures:load --append && php bin/console debug:router
python manage.py migrate && python manage.py test
dotnet ef database update && dotnet test
RAILS_ENV=test bin/rails db:drop db:create && MIX_ENV=test mix ecto.reset
pytest -k db_reset tests/db/reset.py && vitest run db-reset && some-orm db status
dropdb --if-exists shop_test
npx wrangler d1 execute shop --local --command 'SELECT 1'
psql -f report.sql && psql -c 'delete from users where id = 7'
redis-cli --scan --pattern 'job:*' | xargs redis-cli del
git commit -m 'prisma migrate reset; DROP TABLE users' && grep -rn 'db:reset' .
curl -X DELETE localhost:3000/api/users/42 && curl -X DELETE localhost:3000/posts/my-post
curl -X DELETE "localhost:3000/api/users/$ID" && curl -X DELETE 'localhost:3000/users?id=7'
curl -X DELETE localhost:9200/a/_doc/1 && curl -X DELETE localhost:3000/session
curl -X POST localhost:3000/password/reset -d a=b && curl localhost:3000/reset
curl localhost:3000/notes -d '{"text": "drop table users"}'
find . -name __pycache__ -type d -exec rm -rf {} +
find . \( -name '*.orig' -o -name '*.rej' \) -delete
find . -path ./node_modules -prune -o -name '*.log' -exec rm {} +
find . -path '*/__pycache__/*' -delete && find . -type d -empty -delete
find . -regex '.*\.\(o\|a\)' -delete
git ls-files '*.orig' | xargs rm && ls | grep '\.tmp$' | xargs rm && fd -e pyc -x rm
`;

test("a wipe asks, however it is reached, and its harmless twin does not", () => {
  const { concerns } = analysed(FILES);
  for (const line of LOSSES) expect.soft(concerns(line), line).toContain("destructive");
  for (const line of NO_LOSSES) expect.soft(concerns(line), line).toEqual([]);
  expect(concerns("Get-ChildItem -Recurse -File | Remove-Item -Force", "powershell")).toContain("destructive");
  expect(concerns("Get-ChildItem -Recurse -Filter *.log | Remove-Item", "powershell")).toEqual([]);
});

test("a narrowed deletion gives the pattern, for the guard to see what it would take", () => {
  const { facts, cwd } = analysed();
  expect(facts("find data -name '*.db' -delete")).toContainEqual(
    expect.objectContaining({ access: "delete", path: path.join(cwd, "data/*.db"), anyDepth: true }),
  );
});

test("what follows the host is the remote command's, and what it destroys asks", () => {
  const { concerns } = analysed();
  for (const line of ["ssh prod ls -R /srv", "ssh prod 'rm -f /tmp/a.sh'", "rsync -an --delete src/ prod:/a"])
    expect.soft(concerns(line), line).toEqual(["send"]);
  for (const line of [
    "ssh prod rm -r /tmp/../srv",
    "ssh prod 'rm -r /tmp/*'",
    "ssh prod bash -s <<< 'rm -r /srv'",
    "ssh prod dropdb shop",
  ])
    expect.soft(concerns(line), line).toContain("destructive");
});

test("a release asks, and a draft or a rehearsal does not", () => {
  const { concerns } = analysed(FILES);
  for (const line of lines`
gh release create v1 --generate-notes
gh release edit v1 --draft=false
gh api repos/acme/site/releases -f tag_name=v1
glab release create v1
pnpm changeset publish
goreleaser release --clean
semantic-release
npm run ship
./mvnw deploy`)
    expect.soft(concerns(line), line).toContain("admin");
  for (const line of [
    "gh release create v1 --draft",
    "gh release list",
    "goreleaser release --snapshot",
    "semantic-release --dry-run",
  ])
    expect.soft(concerns(line), line).not.toContain("admin");
});

test.each([
  ["DROP/**/TABLE a", true],
  ["delete from a", true],
  ["DELETE FROM a WHERE id > 0;", true],
  ["delete from a where b = 2 or true", true],
  ["update users set admin = true", true],
  ["select 1; -- x\n truncate a", true],
  ["DO $$ BEGIN EXECUTE 'drop table a'; END $$", true],
  ["db.users.deleteMany({})", true],
  ["delete from a where id > 100", false],
  ["update a set b = 1 where id = 1", false],
  ["insert into a values (1) on conflict (id) do update set b = 1", false],
  ["select truncate(a, 2), 'drop table b' from c for update", false],
  ["create table a (b int references c on delete cascade)", false],
  ["db.users.deleteMany({ old: true })", false],
])("%s wipes data: %s", (text, wipes) => expect(wipesData(text)).toBe(wipes));
