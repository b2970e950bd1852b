"""Every key here is made up, and put together at run time so that no scanner takes it for real."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.masking import FORMS, KINDS, leaks, read_forms
from title_lsp.masking import mask_each, mask_secrets, mask_strictly

BODY = "Zq7x" * 10
PREFIXES = (
    "sk- sk-proj- sk-ant-api03- sk-or-v1- sk_live_ rk_test_ whsec_ ghp_ gho_ ghs_ github_pat_ "
    "glpat- glrt- gldt- glptt- xoxb- xoxp- xapp-1- LTAI AIza ya29. GOCSPX- hf_ npm_ gsk_ r8_ sbp_ "
    "shpat_ lin_api_ dop_v1_ xai- pplx- tvly- pypi-Ag nvapi- sb_secret_"
)
KEYS = [
    *(prefix + BODY for prefix in PREFIXES.split()),
    "sk-" + "0a1b" * 8,
    "AKIA" + "Z7" * 8,
    "ASIA" + "Z7" * 8,
    f"SG.{BODY}.{BODY}",
    f"eyJ{BODY}.{BODY}.{BODY}",
]
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))


@pytest.mark.parametrize("key", KEYS, ids=lambda key: key[:10])
def test_known_key_shapes(key):
    for template in "{}", "a\nUse '{}', é\nb", "用{}调用", r"first\n{}\n":
        assert mask_secrets(template.format(key)) == template.format("[secret]")


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("export DB_PASSWORD={} && run", "hunter"),
        ("PGPASSWORD={} psql", "Tr0ub4dor&3"),
        ("DB_PASS={}", "123456"),
        ("API_KEY={}", "0a1b" * 8 + ".Zq7xZq7x"),
        ("STRIPE_KEY={}", BODY),
        ("SECRET_KEY_BASE={}", "0a1b" * 30),
        ("JWT_SECRET='{}'", "my secret words"),
        ("aws_secret_access_key = {}", "Zq7x/Zq7x+" * 4),
        ("  password: {}\r\n  user: ann", "swordfish"),
        ("password = {}", "swordfish"),
        ('{{"apiKey": "{}", "retries": 3}}', "abcdef"),
        (r'"{{\"client_secret\":\"{}\"}}"', "abcdef"),
        ('password = "{}"', r"correct \" horse"),
        ('password = "{}', "never closed"),
        ('api_key: str = "{}"', "abcdef"),
        ('password = b"{}"', "abcdef"),
        ("env['AUTH_TOKEN'] = '{}'", "abcdef"),
        ("'password' => '{}',", "abcdef"),
        ("**Password:** `{}`", "hunter2"),
        ("x-api-key: {}", BODY),
        ("GET /v1?access_token={}&page=2", BODY),
        ("GET /v1?key={}&page=2", BODY),
        ("Server=db;Password={};Port=1", "hunter2"),
        ("//registry/:_authToken={}", BODY),
        ("login --password {} --verbose", "hunter2"),
        ("my password is {}.", "hunter2"),
        ("数据库密码是{}，请连接", "hunter2"),
        ("curl -H 'Authorization: Bearer {}' url", "abc123"),
        ('"Authorization": "Basic {}"', "Wm9lOnpvZQ=="),
        ("send bearer {} with it", BODY),
        ("curl -u ann:{} url", "hunter2"),
        ("postgres://ann:{}@db:5432/shop", "p@ss:word"),
        ("https://{}@example.com/shop.git", "0a1b" * 10),
        ("my API key is {}", "0a1b" * 8),
        ("DB_PASSWORD={}", "my.pass(word"),
        ("MAPS_KEY={}", "onlylettersinthisone"),
        ('connect(password="{}")', "my-secret-password"),
        ("redis://:{}@cache", "hunter2"),
        ("ENV DB_PASSWORD {}", "swordfish1"),
        ("I changed the password to {} today", "Summer2024"),
        ("your password (`{}`) is in the file", "Summer2024"),
        ("ALTER USER app WITH PASSWORD '{}';", "swordfish"),
        ("mysql -u root -p{} shop", "swordfish"),
        ("curl -u ann:{0} -U proxy:{0} url", "swordfish"),
        ("- name: DB_PASSWORD\r\n  value: {}\r\n- name: PORT\r\n  value: 80", "swordfish"),
    ],
)
def test_secrets_told_by_their_place(template, secret):
    assert mask_secrets(template.format(secret)) == template.format("[secret]")


INDEXED_FORMS = [
    'master_password         = "{}"',
    "ENV DB_PASSWORD {}",
    "ALTER USER app WITH PASSWORD '{}';",
    "CREATE USER app IDENTIFIED BY '{}';",
    "<password>{}</password>",
    '<add key="ApiKey" value="{}" />',
    '{{"name": "DB_PASSWORD", "value": "{}"}}',
    "define('DB_PASSWORD', '{}');",
    "log in as admin with password {}",
    "the password for the staging database is {}.",
    "smtp://bob@example.com:{}@host",
    "curl https://example.com \\\n  -H 'Accept: text/csv' \\\n  -u admin:{}",
    "curl.exe https://example.com `\r\n  -u admin:{}",
    "- name: DB_PASSWORD\n  value: {}",
    "api_key: >-\n  {}",
    'variable "db_password" {{\n  default = "{}"\n}}',
    "mysqldump -h db \\\n  -p{} shop",
    "sshpass -p {} ssh -p 22 bob@host",
    "docker login -u bob -p {} registry.example.com",
    "echo {} | docker login --password-stdin",
    "echo '{}' | sudo -S apt update",
    'echo "bob:{}" | chpasswd',
    "redis-cli -a {} ping",
    "sqlcmd -U sa -P '{}'",
    "htpasswd -b .htpasswd bob {}",
    "openssl pkcs12 -passout pass:{}",
    "aws configure set aws_secret_access_key {}",
    "gh secret set DEPLOY --body {}",
    "vault login {}",
    "smbclient //nas/share -U bob%{}",
]


@pytest.mark.parametrize("form", INDEXED_FORMS)
def test_the_index_rules_cover_layouts_and_commands(form):
    for secret in "Zq7xKp2mVw9LtR4", "ZqxKpmVwLtRjBnY", "zqxkpmvwltrjbny":
        texts = ["password:", form.format(secret), "value: kept"]
        assert mask_each(texts) == ["password:", form.format("[secret]"), "value: kept"]


@pytest.mark.parametrize("secret", ["marmalade", "Sommer2024!", "correcthorsebattery"])
def test_any_value_beside_a_telling_name_is_masked(secret):
    forms = read_forms(FORMS.with_name("named_secret_forms.txt"))
    assert len(forms) > 100
    assert [form for form in forms if secret[:6] in mask_secrets(form.replace("§", secret))] == []


@pytest.mark.parametrize("kind", KINDS)
def test_random_strings_are_masked_in_any_form(kind):
    forms = read_forms()
    assert len(forms) == 100
    assert len(leaks(mask_strictly, forms, kind, rounds=2)) <= 10


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("try Zq7xKp2mVw9LtR4, then stop", "try [secret], then stop"),
        ("open /srv/hooks/Zq7xKp2mVw9LtR4/config.yaml", "open /srv/hooks/[secret]/config.yaml"),
        ("用Zq7xKp2mVw9LtR4登录", "用[secret]登录"),
        ("it is 'x7$Kp!2q#table&9Lm'", "it is '[secret]'"),
        ("heroku 123e4567-e89b-12d3-a456-426614174000", "heroku [secret]"),
        ("card 4000123412341234", "card [secret]"),
    ],
)
def test_only_the_random_part_is_masked_by_shape(text, masked):
    assert mask_strictly(text) == masked


NAMES = """
    PROJ-12345 CVE-2024-3094 #48213 3f78685 0e1ab37d XMLHttpRequest getS3BucketV2
    pthread_rwlock_rdlock
    x86_64-unknown-linux-gnu utf8mb4_0900_ai_ci ECDHE-RSA-AES128-GCM-SHA256 k8s-prod-eu-west-1
    qwen3-30b-a3b gpt-4o-mini-2024-07-18 src/pkg/cfg/db_utils.rs 20240101120000_add_users.sql
    C:\\Users\\ann\\AppData\\Local https://example.com/a/b?page=2&q=D%C3%BCrer ann@example.com
    2026-03-30T22:31:27Z 0.9214263655382119 v1.22.3-rc1 0x80070005 **kwargs** width*height*depth
    Geschwindigkeitsbegrenzung przetwarzanie internationalization
"""


def test_identifiers_paths_and_tickets_are_not_taken_for_random():
    assert mask_strictly(NAMES) == NAMES


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (f"a\n{BEGIN}\n{BODY}\nZq==\n{END}\nb", "a\n[secret]\n\n\n\nb"),
        (rf'"{BEGIN}\n{BODY}\n{END}\n"', r'"[secret]\n"'),
        (f"{BEGIN}\n{BODY}\nZq7", "[secret]\n\n"),
        (
            f"{BEGIN}\nProc-Type: 4,ENCRYPTED\n\n{BODY}\nWhy is it bad?",
            "[secret]\n\n\n\nWhy is it bad?",
        ),
        (f"{BEGIN} {BODY} {BODY} is mine", "[secret] is mine"),
    ],
)
def test_private_keys(text, masked):
    assert mask_secrets(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "session 123e4567-e89b-12d3-a456-426614174000",
        "src/components/task-scheduler-configuration-panel/index.tsx",
        "use sk-learn-compatible-estimators and hf_hub_download_with_retries",
        "token = get_token(user)",
        "const apiKey = process.env.API_KEY;",
        "def login(password: str, token: Optional[str] = None):",
        "Client(api_key=api_key, password=hashed)",
        "    username, password = value",
        "if password == other:",
        "if (typeof password !== 'string' || token === 'identifier' || auth == 'oauth') {",
        "API_KEY=$OPENAI_API_KEY TOKEN=${TOKEN} SECRET=<your secret>",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "Set `API_KEY=` in your `.env`",
        "max_tokens=4096, token_type='access', tokenizer: gpt2-medium-v2",
        "<Row key='row-1' cache_key='user_profile_2' />",
        '"password": "Enter your password"',
        "credentials: 'include'",
        "Password: must have eight characters",
        "The token is invalid, and the tests passed: 12",
        "Send a Bearer token. Authorization: Bearer ${token}",
        "API_KEY=os.environ['API_KEY']",
        "SORT_KEY=created_at",
        "Add login with google / github, and account: settings / profile",
        "Log in as admin with another browser. src/pages/signin is the login page",
        "PWD=/home/ann/shop",
        "http://localhost:3000/@ann and git@example.com:ann/shop.git",
        "postgres://ann:${PASSWORD}@db",
        "-----BEGIN PUBLIC KEY-----\n" + BODY,
        "mkdir -p build && docker run -p 80:80 -u node:staff app && mysql -u root -p shop",
        'mysql -p"$DB_PASSWORD" shop; cp -pr a b; curl -u ann:$TOKEN url',
        'fields = ["password", "email"]',
        "<label>Password</label> <Token>{token}</Token>",
        "password:\n  type: string",
        "Enter the password:\nthen press return",
        "- name: LOG_LEVEL\n  value: debug",
        "The password validation is identified by name",
        "pass: 12, fail: 0",
        "docker login ghcr.io:443 and the login page / signup",
        "login http://localhost:3000",
        "try the password again",
        "the password I typed is just wrong, un mot de passe en clair, senha para acessar",
        "Change password to passphrase in login",
    ],
)
def test_ordinary_text_stays(text):
    assert mask_secrets(text) == text


PIECES = [
    *("password", "API_KEY", "token", "Bearer ", "Authorization: ", "curl -u a:", "密码", " is "),
    *("://", "://a:", "sk-", "eyJ", "AKIA", "[secret]", "hunter2", BODY, BEGIN, END, "\\n"),
    *("mysql -p", "ENV ", "PASSWORD ", "value: ", ">", "</", "\\\n"),
    *"=:@\"'` \n\\.,-_/(é",
]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=12).map("".join))
def test_masking_is_idempotent_and_keeps_lines(text):
    masked = mask_secrets(text)
    assert mask_secrets(masked) == masked
    assert masked.count("\n") == text.count("\n")
    assert set(masked) <= {*text, *"[secret]"}


@given(st.lists(st.lists(st.sampled_from([*PIECES, *KEYS[:3], "\0"]), max_size=5).map("".join)))
def test_masking_many_texts_agrees_with_masking_each(texts):
    assert mask_each(texts) == [mask_secrets(text) for text in texts]


@pytest.mark.parametrize(
    "piece",
    [
        "key",
        "key=",
        "pwd='",
        "token ",
        "sk-",
        "eyJ",
        "eyJa.",
        "://a:",
        "a",
        " ",
        "\\",
        BEGIN,
        "-u a",
        "mysql ",
        "echo ",
        "-p \\\n",
        "key:\n",
        "x7$",
    ],
)
def test_no_text_is_slow(piece):
    hostile = "curl token=" + piece * (300_000 // len(piece))
    assert mask_strictly(f"{hostile} {KEYS[0]}").endswith("[secret]")
