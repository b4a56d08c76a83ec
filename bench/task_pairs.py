"""Descriptions of tasks, written and labelled by a model for this project.

Each row has three descriptions of one task, then a different task that is near it in its words.
Every two descriptions in a set make a pair. The matcher was tuned on DEVELOPMENT alone.
"""

# ruff: noqa: E501

DEVELOPMENT = """
fix the login timeout | sign-in keeps timing out | users get a timeout when logging in | redesign the login page
restart the dead embedding service | embedding server is down, bring it back | revive the embeddings daemon | restart the mail service
repair the flaky checkout test | checkout spec fails intermittently | investigate random failures in test_checkout | add a coupon field to checkout
upgrade React to 19 | bump react to version 19 | migrate the frontend to React 19 | upgrade Django to 5.2
memory leak in the image worker | image worker gets OOM killed | find out why the image worker's RAM keeps growing | add WebP support to the image uploader
renew the TLS certificate for staging | staging SSL cert expired | https is broken on staging, certificate out of date | seed the staging database
nightly backup is failing | fix the broken nightly backups | backup cron job errors every night | document how to restore a backup
slow search queries | speed up search | search endpoint latency is too high | add filters to search results
customers are charged twice | duplicate payments bug | fix double charge on retry | add Apple Pay as a payment method
fix issue #412 | work on ticket 412, the export crash | CSV export crashes (#412) | fix issue #413
disk is full on the build machine | free up disk space on the build host | build box ran out of storage | speed up the build
password reset emails are not sent | fix missing reset-password mail | no email arrives after forgot password | enforce a minimum password length
postgres connection pool exhausted | too many connections to the Postgres database | fix pg pool running out of connections | add an index to the orders table in postgres
remove the legacy v1 API | delete old v1 endpoints | drop the deprecated v1 routes | write docs for the v2 API
add dark mode | implement a dark theme | dark mode toggle in settings | fix the settings page layout
CI is red on main | fix the failing pipeline on main | main branch CI broken | cache dependencies in CI
websocket reconnect loop | fix endless websocket reconnections | client keeps reconnecting its WebSocket | add authentication to the websocket server
timezone bug in invoices | invoice dates are off by one day | wrong date on invoices for non-UTC users | add a logo to the invoice PDF
clean up orphaned docker containers | prune stale Docker containers | remove leftover containers | shrink the docker image
mypy errors in the router | fix type errors in router package | make router pass mypy | write tests for the router
redis cache is not invalidated on update | stale data served from the Redis cache | fix cache invalidation | move sessions to redis
the scheduler daemon crashed | restart the scheduler | scheduler is down, get it running again | add cron syntax to the scheduler
fix broken links in the docs | documentation has dead links | repair 404s in the manual | translate the docs into German
rate limit the public API | add throttling to API requests | implement per-client rate limiting | paginate the public API
upload fails for files over 2 GB | large uploads error out | fix big file upload failure | show a progress bar for uploads
kafka consumer lag keeps growing | consumers are falling behind on Kafka | investigate lag in the kafka consumer group | upgrade the kafka client library
rotate the leaked AWS key | AWS credentials were exposed, replace them | revoke and reissue the AWS access key | cut the AWS bill
deadlock in the inventory service | inventory service hangs under load | fix lock ordering in inventory | add metrics to the inventory service
migrate from npm to pnpm | switch the package manager to pnpm | replace npm with pnpm | publish the package to npm
avatar images are rotated sideways | fix EXIF orientation of profile photos | profile pictures show up rotated | let users delete their avatar
push notifications not delivered on Android | android push is broken | fix FCM delivery for Android notifications | push notifications not delivered on iOS
SQL injection in the report filter | sanitise report filter input | parameterize the reports filter query | add a date filter to reports
GPU driver mismatch on the training box | fix CUDA driver version error | nvidia driver broken after reboot | resume the training run
logout does not clear the cookie | session cookie survives sign out | fix sign-out leaving cookies behind | add a cookie consent banner
split utils.py into modules | break up the utils module | refactor utils.py | add unit tests for utils.py
webhook signatures fail to verify | fix Stripe webhook signature check | stripe webhooks rejected as invalid | retry failed outgoing webhooks
DNS lookups fail inside the cluster | k8s pods cannot resolve hostnames | fix CoreDNS in kubernetes | autoscale the kubernetes cluster
navbar overlaps content on mobile | fix mobile navigation bar layout | header covers the page on phones | add a search box to the navbar
import drops rows with unicode names | non-ASCII names are lost on import | fix unicode handling in the importer | make the import faster
grafana dashboard shows no data | fix empty Grafana panels | metrics missing from grafana | add a grafana alert for disk usage
"""

HELD_OUT = """
stop the modal from hiding behind the navbar | header covers the top of popup dialogs | raise the dialog overlay z-index | close the modal when Escape is pressed
customers get charged twice after retrying checkout | add idempotency keys to the payment endpoint | prevent duplicate charges on resubmitted orders | customers get charged the wrong tax at checkout
Android app loses form input on rotation | persist draft fields across configuration changes | switching to landscape wipes what I typed | add a landscape layout for Android tablets
nightly import creates duplicate customer rows | upsert customers instead of inserting in the ETL | dedupe client records during the overnight load | email a summary after the nightly customer import
automate TLS certificate renewal | HTTPS certs keep expiring and need manual replacement | set up cert-manager to rotate Let's Encrypt certificates | disable TLS 1.0 on the load balancer
cache npm dependencies in CI | every pipeline run downloads all packages again | reuse node_modules between GitHub Actions builds | audit npm dependencies for vulnerabilities in CI
fix N+1 queries in the comments endpoint | eager load authors when listing comments | comment list hits the database once per author | add pagination to the comments endpoint
debounce the search box | autocomplete fires a request on every keystroke | wait until typing pauses before fetching search suggestions | highlight matching text in search suggestions
tapping a push notification opens the wrong screen | fix deep link routing from iOS notifications | send push taps to the linked view, not home | let users mute push notifications overnight
accented characters are garbled in exported CSV | write the CSV export as UTF-8 with BOM | Excel shows mojibake in downloaded spreadsheets | add a date column to the CSV export
server disk keeps filling up with old logs | configure logrotate on the app hosts | compress and prune log files to free space | switch server logs to structured JSON
ESLint and Prettier keep undoing each other | turn off lint rules that conflict with the formatter | add eslint-config-prettier to resolve style clashes | run ESLint and Prettier in a pre-commit hook
rate limit the public API | return 429 when clients send too many requests | add per-key throttling to external endpoints | document the public API error codes
page content jumps while images load | set explicit width and height on img tags | reduce cumulative layout shift caused by photos | convert page images to WebP
location tracking drains the phone battery | poll GPS less often in the background | cut power usage of mobile geolocation updates | explain location tracking in the permission prompt
daily revenue report puts evening sales on tomorrow | group revenue by local date instead of UTC | fix timezone bucketing in the daily sales rollup | break down the daily revenue report by product
worker pods keep getting OOMKilled | raise the memory limit on the worker deployment | Kubernetes job runners need more RAM | worker pods keep failing to pull their image
generate the changelog from commit messages | automate release notes using git history | stop writing CHANGELOG.md by hand for each version | reject commit messages without a ticket number
password reset links still work after being used | make reset tokens single use | invalidate account recovery URL once redeemed | translate the password reset email into Spanish
shrink the production Docker image | use a multi-stage build to drop compile tools | our 2 GB container is too big | run the production Docker image as non-root
"""
