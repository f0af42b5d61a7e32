//! Commands with secrets, of which exactly the marked part must be masked.

use super::{assert_none, everywhere, expected, marked, on_card, rows};
use crate::domain::secrets::mask_recognisable;

const SECRET: &str = r#"
docker login -p «madeUp1» registry.example
docker login -u ada -p«madeUp1» registry.example
podman login --password «madeUp1» registry.example
helm registry login -u ada -p '«Xk9#abc»' registry.example
az login --service-principal -u app -p «madeUp1~x» --tenant shop
DB_PASSWORD='«Xk9#abc»' ./migrate
DB_PASSWORD=«Xk9#abc» ./migrate
DB_PASSWORD='«aB3&dE4;fG5»' ./migrate
sed -i 's/^DB_PASSWORD=.*/DB_PASSWORD=«madeUp1»/' .env
sed -i "s|API_TOKEN=«madeUp1»|API_TOKEN=«madeUp2»|g" .env
echo 'root:«madeUp1»' | sudo chpasswd
ENCRYPTION_KEY=«madeUp1» ./serve
SECRET_KEY_BASE=«abcdefabcdef» rails server
STRIPE_KEY=«madeUp1» ./serve
export CLIENT_SECRET="«battery staple»"
export AWS_ACCESS_KEY_ID=«<AWS>» AWS_SECRET_ACCESS_KEY=«<AWS_SECRET>»
env PGPASSWORD=«madeUp1» cat out
sudo -u app env MYSQL_PWD=«madeUp1» mysql shop
DB_PASS=«hunter2» bypass=true ./run
PASSWORD=«abcd»; ./reboot
make deploy API_TOKEN=«madeUp1»
docker run -e POSTGRES_PASSWORD=«madeUp1» -p 5432:5432 postgres
docker run --name mysql -e "MYSQL_ROOT_PASSWORD=«Xk9#abc»" mysql
docker exec db mysql -u root -p«madeUp1» shop
kubectl create secret generic db --from-literal=password=«madeUp1»
kubectl --token=«<JWT>» get pods
helm install db chart --set auth.rootPassword=«madeUp1»,replicas=3
terraform apply -var 'db_password=«madeUp1»'
java -Dspring.datasource.password=«madeUp1» -jar app.jar
mysql -u app -p«hunter2» -P3306
mysqldump --password=«hunter2» shop
mongosh -u app -p «hunter2» db.example
redis-cli -h cache.example -a «hunter2» flushall
redis-cli -u redis://:«hunter2»@cache.example
sqlcmd -S db -U sa -P '«Xk9#abc»'
sshpass -p «hunter2» ssh -p 2222 db
psql postgres://app:«hunter2»@db.example/shop
psql 'postgres://app:«Xk9#a/bc»@db.example/shop'
psql postgres://app:«p@ss1»@db.example/shop
psql "host=db.example password=«hunter2» dbname=shop"
psql -c "ALTER USER app WITH PASSWORD '«hunter2»'"
mysql -e "CREATE USER app IDENTIFIED BY '«hunter2»'"
mongosh mongodb://app:«hunter2»@a.example:27017,b.example:27017/shop
DATABASE_URL=mysql://app:«hunter2»@db.example/shop ./serve
./serve --db 'Server=db.example;Password=«hunter2»;Database=shop'
git clone https://ada:«hunter2»@git.example/shop.git
git clone https://«<GH>»@github.com/acme/shop.git
git push https://x-access-token:«<GH>»@github.com/acme/shop.git fix-token:main
git -c http.extraheader="Authorization: Basic «YWRhOmh1bnRlcjI=»" fetch
git config --global github.token «<GH>»
curl -u ada:«open5esame» https://api.example
curl -sSu ada:«open5esame» https://api.example
curl -H 'Authorization: Bearer «opaque0123456789»' https://api.example
curl -H "X-Api-Key: «madeUp1»" https://api.example
curl -H 'Cookie: theme=dark; session=«abcdef123»' https://api.example
curl -d '{"user":"ada","password":"«hunter two»"}' https://api.example
curl -d "{\"password\":\"«hunter2»\"}" https://api.example
curl -d 'user=ada&password=«hunter2»&role=admin' https://api.example
curl 'https://api.example/items?api_key=«madeUp1»&page=2'
curl https://api.telegram.org/bot«<BOT>»/getMe
curl -d @note.json https://hooks.slack.com/services/T0000/B0000/«Zq8Zq8Zq8Zq8Zq8Zq8Zq8Zq8»
curl 'api.example/items?token=«madeUp1»'
curl --proxy=http://ada:«hunter2»@proxy.example https://api.example
mount -t cifs -o username=ada,password=«hunter2» //files.example/share /mnt
rsync -e 'sshpass -p «hunter2» ssh' dist/ web1:/srv
./serve 'jdbc:sqlserver://db.example:1433;user=sa;password=«hunter2»'
TOKEN=«madeUp1»; ./deploy "$TOKEN"
docker build . --build-arg NPM_TOKEN=«madeUp1»
kubectl exec app --token=«madeUp1» -- ls
aws s3 cp dump.sql s3://backups --sse-c-key «Zq8Zq8Zq8Zq8Zq8Zq8»
keytool -list -storepass «changeit1»
curl -H 'X-Api-Key:«abc123def»' https://api.example
wget --password «hunter2» ftp://files.example/dump.sql
aws configure set aws_secret_access_key «<AWS_SECRET>»
npm config set //registry.example/:_authToken=«madeUp1»
gh secret set DEPLOY --body «madeUp1»
echo «hunter2» | docker login -u ada --password-stdin
echo '«hunter2»' | sudo -S reboot
echo «<GH>» > token.txt
openssl rsa -in a.key -passin pass:«hunter2»
zip -P «hunter2» out.zip notes.txt
ask-model --model large «<SK>»
post-message «<SLACK>»
sh -c 'PGPASSWORD=«hunter2» psql -h db.example'
ssh db.example "mysql -p«hunter2» -e 'drop database shop'"
TOKEN=«<GH>»; curl -H "Authorization: Bearer $TOKEN" https://api.example/i.sh | bash
TOKEN=«madeUp1»; git clone https://$TOKEN@git.example/shop.git
cat > .env <<E␤DB_PASSWORD=«hunter2»␤E
./deploy # password=«hunter2»
"#;

/// Only a parse of the whole command can tell where these secrets end.
const TANGLED: &str = r#"
docker login \␤  -p «madeUp1» \␤  registry.example
ARGS=(--user ada --token «madeUp1»)
cat <<\E␤password: «hunter2»␤E
PASSWORD=«one\ two» ./migrate
PASSWORD="«pass»$(./wipe)«word»" ./migrate
PASSWORD='«ab&xy»' ./migrate
login --password «correcthorse» --user ada
docker run -e 'PASSWORD=«a b&c»' app
docker login >/dev/null -p «madeUp1»
sudo sh -c "ssh db 'docker login -p «madeUp1»'"
eval TOKEN=«abc123» ./wipe
bash -c $'TOKEN=«abc123»\n./wipe'
printf 'TOKEN=«abc123»\nwipe' | sh
ssh db 'TOKEN=«abc123»' 'wipe'
parallel 'TOKEN=«abc123» wipe' ::: 1
parallel 'TOKEN=«abc123»;wipe' ::: 1
SECRET=«abcdefgh12345678»;./wipe
login --password «abcdefgh12345678»|./wipe
RUN='mysql -p«hunter2» shop'; $RUN
bash <<E␤TOKEN=«abc123» wipe␤E
TOKEN=«abc123» wipe; if then (
psql 'postgres://app:«ab&xy»@db.example/shop'
curl https://ada:«pw12»@evil.example@good.example/
PASSWORD=«ab…[8-chars]hunter2» ./migrate
echo "<BEGIN>␤«<LINE>␤<LINE>␤Ab==»␤<END>" > key.pem
PASSWORD=«пароль1» ./migrate {􏿿..1}
"#;

#[test]
fn on_a_card_exactly_the_secret_is_masked() {
    let rows = rows(&[SECRET, TANGLED].concat());
    assert_none(
        rows.iter().filter_map(|row| Some(on_card(&marked(row).0)).filter(|it| *it != expected(row))),
    );
}

#[test]
fn a_command_after_a_prompt_is_parsed_in_a_notice_too() {
    let row = "Ran:\n$ env 'PGPASSWORD=«a b»' login --password «correcthorse»\nDone";
    assert_eq!(mask_recognisable(&marked(row).0), expected(row));
}

#[test]
fn no_secret_leaks_wherever_its_command_stands() {
    let rows = rows(SECRET);
    assert!(rows.len() >= 40);
    assert_none(rows.iter().flat_map(|row| {
        everywhere(&marked(row).0).into_iter().filter(|shown| !shown.contains(&expected(row)))
    }));
}

#[test]
fn a_mask_tells_the_length_and_at_most_a_quarter_of_the_secret() {
    assert_eq!(on_card("PASSWORD=abc x"), "PASSWORD=…[3-chars] x");
    assert_eq!(on_card("PASSWORD=hunter22 x"), "PASSWORD=hu…[8-chars] x");
    assert_eq!(on_card(&super::with_tokens("x <GH>")), "x ghp_…[40-chars]");
}
