
/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;
/*!40101 SET @OLD_CHARACTER_SET_RESULTS=@@CHARACTER_SET_RESULTS */;
/*!40101 SET @OLD_COLLATION_CONNECTION=@@COLLATION_CONNECTION */;
/*!50503 SET NAMES utf8mb4 */;
/*!40103 SET @OLD_TIME_ZONE=@@TIME_ZONE */;
/*!40103 SET TIME_ZONE='+00:00' */;
/*!40014 SET @OLD_UNIQUE_CHECKS=@@UNIQUE_CHECKS, UNIQUE_CHECKS=0 */;
/*!40014 SET @OLD_FOREIGN_KEY_CHECKS=@@FOREIGN_KEY_CHECKS, FOREIGN_KEY_CHECKS=0 */;
/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;
/*!40111 SET @OLD_SQL_NOTES=@@SQL_NOTES, SQL_NOTES=0 */;
DROP TABLE IF EXISTS `carts`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `carts` (
  `id` bigint NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `carts` WRITE;
/*!40000 ALTER TABLE `carts` DISABLE KEYS */;
/*!40000 ALTER TABLE `carts` ENABLE KEYS */;
UNLOCK TABLES;
DROP TABLE IF EXISTS `comments`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `comments` (
  `post_id` int NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `comments` WRITE;
/*!40000 ALTER TABLE `comments` DISABLE KEYS */;
/*!40000 ALTER TABLE `comments` ENABLE KEYS */;
UNLOCK TABLES;
DROP TABLE IF EXISTS `id_adoption`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `id_adoption` (
  `biz_tag` varchar(128) COLLATE utf8mb4_bin NOT NULL COMMENT 'The sequence, spelled as in id_alloc',
  `server` varchar(255) COLLATE utf8mb4_bin NOT NULL COMMENT 'Address of the server that has the table. Empty for this one',
  `database_name` varchar(80) COLLATE utf8mb4_bin NOT NULL COMMENT 'Empty for this database',
  `table_name` varchar(80) COLLATE utf8mb4_bin NOT NULL,
  `room_end` bigint NOT NULL COMMENT 'Last number set aside for the sequence, or 0 once the adoption is finished',
  `pending` tinyint(1) NOT NULL COMMENT 'A run has begun to raise the AUTO_INCREMENT, and has not ended',
  `raised_from` bigint NOT NULL COMMENT 'Where the AUTO_INCREMENT stood when that run raised it, or 0 before',
  `counter` bigint NOT NULL COMMENT 'The AUTO_INCREMENT as planned, or as last seen',
  `counter_since` bigint NOT NULL COMMENT 'Unix second since which it is known to stand there',
  PRIMARY KEY (`biz_tag`,`server`,`database_name`,`table_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin COMMENT='idalloc: how far `idalloc adopt` has come with each table';
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `id_adoption` WRITE;
/*!40000 ALTER TABLE `id_adoption` DISABLE KEYS */;
INSERT INTO `id_adoption` VALUES ('posts','','','posts',0,0,0,4,1798690301);
/*!40000 ALTER TABLE `id_adoption` ENABLE KEYS */;
UNLOCK TABLES;
DROP TABLE IF EXISTS `id_alloc`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `id_alloc` (
  `biz_tag` varchar(128) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_as_ci NOT NULL COMMENT 'Name of the sequence. Letter case is ignored',
  `max_id` bigint NOT NULL DEFAULT '1' COMMENT 'First number not yet reserved. Raise it to skip numbers, never lower it',
  `step` bigint NOT NULL DEFAULT '1000' COMMENT 'Fewest numbers in one segment',
  `max_step` bigint NOT NULL DEFAULT '100000000' COMMENT 'Most numbers in one segment. At or below step, the size is fixed at step',
  `increment_by` bigint NOT NULL DEFAULT '1' COMMENT 'Distance from one number to the next. Negative descends',
  `min_value` bigint DEFAULT NULL COMMENT 'Lowest number. NULL is NOMINVALUE',
  `max_value` bigint DEFAULT NULL COMMENT 'Highest number. NULL is NOMAXVALUE',
  `cycle` tinyint(1) NOT NULL DEFAULT '0' COMMENT 'Start over at the bound, repeating numbers',
  `fallback` enum('snowflake','snowflake53','none') NOT NULL DEFAULT 'snowflake53' COMMENT 'IDs to serve in an outage. In force only with increment_by 1, no max_value and no cycle',
  `failover_gap` bigint DEFAULT NULL COMMENT 'Numbers to skip after a failover. NULL is the default gap',
  `description` varchar(256) DEFAULT NULL COMMENT 'Free text',
  `update_time` timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP COMMENT 'Last change or reservation',
  `high_water` bigint DEFAULT NULL COMMENT 'Bookkeeping: last number reserved',
  `generation` bigint NOT NULL DEFAULT ((1 + floor((rand() * 9007199254740991)))) COMMENT 'Bookkeeping: a new value makes processes drop their buffers',
  `had_fallback` tinyint(1) NOT NULL DEFAULT (((`fallback` <> _utf8mb4'none') and (`increment_by` = 1) and (`max_value` is null) and (`cycle` = 0))) COMMENT 'Bookkeeping: fallback IDs may exist, so numbers stay below 2^52',
  `kind` enum('segments','snowflake','snowflake53') NOT NULL DEFAULT 'segments' COMMENT 'Serve numbers from segments, or snowflake IDs at all times',
  `column_min` bigint DEFAULT NULL COMMENT 'Bookkeeping: lowest value that all remembered columns hold',
  `column_max` bigint DEFAULT NULL COMMENT 'Bookkeeping: highest value that all remembered columns hold',
  `server_epoch` bigint DEFAULT NULL COMMENT 'Bookkeeping: id_server.epoch at the last write. Any other value but NULL sets off a fence',
  `cover` int unsigned NOT NULL DEFAULT '3600' COMMENT 'Seconds of numbers that a process keeps in memory, at its measured rate',
  PRIMARY KEY (`biz_tag`),
  CONSTRAINT `give biz_tag a name, with no space around it` CHECK (((not((`biz_tag` like _utf8mb4' %'))) and (not((`biz_tag` like _utf8mb4'% '))) and (char_length(`biz_tag`) > 0))),
  CONSTRAINT `keep max_id below 2^52, where fallback IDs begin` CHECK (((case when (`max_id` < 4503599627370496) then 1 when ((`had_fallback` = 0) and ((`fallback` = _utf8mb4'none') or (`increment_by` <> 1) or (`max_value` is not null) or (`cycle` <> 0))) then 1 when ((`max_id` - 4503599627370496) < `increment_by`) then 1 else 0 end) = 1)),
  CONSTRAINT `keep max_id beyond high_water, or IDs would repeat` CHECK (((`high_water` is null) or ((`increment_by` > 0) and ((`max_id` > `high_water`) or (`max_id` = 9223372036854775807))) or ((`increment_by` < 0) and ((`max_id` < `high_water`) or (`max_id` = -9223372036854775808))) or (`increment_by` = 0))),
  CONSTRAINT `set cycle and had_fallback to TRUE or FALSE` CHECK (((`cycle` in (0,1)) and (`had_fallback` in (0,1)))),
  CONSTRAINT `set failover_gap to 0 or more, or NULL` CHECK ((`failover_gap` >= 0)),
  CONSTRAINT `set increment_by above or below 0` CHECK ((`increment_by` <> 0)),
  CONSTRAINT `set kind to segments, or give the sequence a fallback in force` CHECK (((`kind` = _utf8mb4'segments') or ((`fallback` <> _utf8mb4'none') and (`increment_by` = 1) and (`max_value` is null) and (`cycle` = 0)))),
  CONSTRAINT `set max_step from 0 to 10^12` CHECK ((`max_step` between 0 and 1000000000000)),
  CONSTRAINT `set min_value below max_value` CHECK ((`min_value` < `max_value`)),
  CONSTRAINT `set step from 1 to 10^12` CHECK ((`step` between 1 and 1000000000000)),
  CONSTRAINT `start max_id between min_value and max_value` CHECK (((`increment_by` = 0) or ((`increment_by` > 0) and ((`min_value` is null) or (`max_id` >= `min_value`))) or ((`increment_by` < 0) and ((`max_value` is null) or (`max_id` <= `max_value`))))),
  CONSTRAINT `to cycle, set max_value (min_value when descending)` CHECK (((`cycle` = 0) or ((`increment_by` > 0) and (`max_value` is not null) and (`max_value` > coalesce(`min_value`,1))) or ((`increment_by` < 0) and (`min_value` is not null) and (`min_value` < coalesce(`max_value`,-(1))))))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci COMMENT='idalloc: one row per sequence. Use INSERT and UPDATE, never REPLACE';
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `id_alloc` WRITE;
/*!40000 ALTER TABLE `id_alloc` DISABLE KEYS */;
INSERT INTO `id_alloc` VALUES ('_dropped:coupons',3,1000,100000000,1,NULL,NULL,0,'snowflake53',NULL,NULL,'2026-12-31 04:11:36',2,3029405174371543200,1,'segments',NULL,NULL,0,3600),('_series:inv:2025',2,10,100,1,NULL,NULL,0,'none',10000,NULL,'2026-12-31 04:11:35',1,6709328661503225066,0,'segments',NULL,NULL,0,3600),('_series:so:2026-03-01',2,10,1000,1,NULL,NULL,0,'none',100000,NULL,'2026-12-31 04:11:35',1,7872995586029572492,0,'segments',NULL,NULL,0,3600),('carts',1,1000,100000000,1,NULL,NULL,0,'snowflake53',NULL,NULL,'2026-12-31 04:11:35',NULL,6613793397083626294,1,'segments',-9223372036854775808,9223372036854775807,0,3600),('events',1,1000,100000000,1,NULL,NULL,0,'snowflake53',NULL,NULL,'2026-12-31 04:11:35',NULL,4390559293141788891,1,'snowflake53',NULL,NULL,0,3600),('orders',5,1000,100000000,1,NULL,NULL,0,'snowflake53',NULL,NULL,'2026-12-31 04:11:41',4,4735476368561529599,1,'segments',NULL,NULL,0,3600),('posts',4,1000,100000000,1,NULL,NULL,0,'none',NULL,NULL,'2026-12-31 04:11:41',3,5104543007133777757,0,'segments',-9223372036854775808,9223372036854775807,0,3600),('refunds',-31,1,1,-10,-1000,NULL,0,'snowflake53',7,NULL,'2026-12-31 04:11:35',-21,2996128036582894803,0,'segments',NULL,NULL,0,3600),('seats',4,2,2,1,NULL,4,1,'snowflake53',NULL,NULL,'2026-12-31 04:11:35',3,3992708599991965499,0,'segments',NULL,NULL,0,3600),('visits',1,1000,100000000,1,NULL,NULL,0,'snowflake53',NULL,NULL,'2026-12-31 04:11:35',NULL,5026042081762180066,1,'segments',NULL,NULL,0,5400),('訂單/7',1003,1000,100000000,1,NULL,NULL,0,'snowflake53',NULL,'a tenant\'s','2026-12-31 04:11:35',1002,6755949677596926069,1,'segments',NULL,NULL,0,3600);
/*!40000 ALTER TABLE `id_alloc` ENABLE KEYS */;
UNLOCK TABLES;
DROP TABLE IF EXISTS `id_alloc_status`;
/*!50001 DROP VIEW IF EXISTS `id_alloc_status`*/;
SET @saved_cs_client     = @@character_set_client;
/*!50503 SET character_set_client = utf8mb4 */;
/*!50001 CREATE VIEW `id_alloc_status` AS SELECT 
 1 AS `biz_tag`,
 1 AS `max_id`,
 1 AS `step`,
 1 AS `largest_segment`,
 1 AS `effective_fallback`,
 1 AS `why_none`,
 1 AS `numbers_left`,
 1 AS `used`*/;
SET character_set_client = @saved_cs_client;
DROP TABLE IF EXISTS `id_alloc_version`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `id_alloc_version` (
  `id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `version_id` bigint NOT NULL,
  `is_applied` tinyint(1) NOT NULL,
  `tstamp` datetime DEFAULT CURRENT_TIMESTAMP,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=14 DEFAULT CHARSET=utf8mb3;
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `id_alloc_version` WRITE;
/*!40000 ALTER TABLE `id_alloc_version` DISABLE KEYS */;
INSERT INTO `id_alloc_version` VALUES (1,0,1,'2026-12-31 04:11:34'),(2,1,1,'2026-12-31 04:11:34'),(3,2,1,'2026-12-31 04:11:34'),(4,3,1,'2026-12-31 04:11:34'),(5,4,1,'2026-12-31 04:11:34'),(6,5,1,'2026-12-31 04:11:35'),(7,6,1,'2026-12-31 04:11:35'),(8,7,1,'2026-12-31 04:11:35'),(9,8,1,'2026-12-31 04:11:35'),(10,9,1,'2026-12-31 04:11:35'),(11,10,1,'2026-12-31 04:11:35'),(12,11,1,'2026-12-31 04:11:35'),(13,12,1,'2026-12-31 04:11:35');
/*!40000 ALTER TABLE `id_alloc_version` ENABLE KEYS */;
UNLOCK TABLES;
DROP TABLE IF EXISTS `id_column`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `id_column` (
  `biz_tag` varchar(128) COLLATE utf8mb4_bin NOT NULL COMMENT 'The sequence, spelled as in id_alloc',
  `server` varchar(255) COLLATE utf8mb4_bin NOT NULL COMMENT 'Address of the server that has the tables. Empty for this one',
  `database_name` varchar(80) COLLATE utf8mb4_bin NOT NULL COMMENT 'May hold *. Empty for this database',
  `table_name` varchar(80) COLLATE utf8mb4_bin NOT NULL COMMENT 'May hold *',
  `column_name` varchar(80) COLLATE utf8mb4_bin NOT NULL,
  `dsn` text COLLATE utf8mb4_bin NOT NULL COMMENT 'How the server was reached, without a password',
  `adopted` tinyint(1) NOT NULL COMMENT 'The sequence took over from the AUTO_INCREMENT of these columns',
  `table_count` bigint NOT NULL COMMENT 'Tables that matched when they were last read',
  `column_type` text COLLATE utf8mb4_bin NOT NULL COMMENT 'Type of the narrowest',
  `column_min` bigint NOT NULL COMMENT 'Lowest value that all of them hold',
  `column_max` bigint NOT NULL COMMENT 'Highest value that all of them hold',
  `set_aside` text COLLATE utf8mb4_bin COMMENT 'Columns that only seem by their names to refer to these, one on each line',
  PRIMARY KEY (`biz_tag`,`server`,`database_name`,`table_name`,`column_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin COMMENT='idalloc: the columns that take the IDs of each sequence';
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `id_column` WRITE;
/*!40000 ALTER TABLE `id_column` DISABLE KEYS */;
INSERT INTO `id_column` VALUES ('carts','','','carts','id','',0,1,'bigint',-9223372036854775808,9223372036854775807,''),('posts','','','posts','id','',1,1,'bigint',-9223372036854775808,9223372036854775807,'comments.post_id');
/*!40000 ALTER TABLE `id_column` ENABLE KEYS */;
UNLOCK TABLES;
DROP TABLE IF EXISTS `id_gapless`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `id_gapless` (
  `name` varbinary(128) NOT NULL COMMENT 'Name of the counter, with A to Z in lower case',
  `scope` varbinary(255) NOT NULL COMMENT 'Such as a tenant or a shop. Compared as bytes',
  `period` varbinary(10) NOT NULL COMMENT '2026-03-01, 2026-03, 2026 or all',
  `first_number` bigint NOT NULL COMMENT 'Where the period began',
  `n` bigint NOT NULL AUTO_INCREMENT COMMENT 'Last number taken. Always given: AUTO_INCREMENT only makes the server return it',
  PRIMARY KEY (`name`,`scope`,`period`),
  KEY `n` (`n`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb3 COMMENT='idalloc: one row per gapless counter, scope and period';
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `id_gapless` WRITE;
/*!40000 ALTER TABLE `id_gapless` DISABLE KEYS */;
INSERT INTO `id_gapless` VALUES (_binary 'invoices',_binary 'north',_binary '2026',1,1);
/*!40000 ALTER TABLE `id_gapless` ENABLE KEYS */;
UNLOCK TABLES;
DROP TABLE IF EXISTS `id_gapless_lock`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `id_gapless_lock` (
  `slot` smallint NOT NULL COMMENT '0 to 1023',
  PRIMARY KEY (`slot`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COMMENT='idalloc: rows to lock while a row of id_gapless may not exist yet';
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `id_gapless_lock` WRITE;
/*!40000 ALTER TABLE `id_gapless_lock` DISABLE KEYS */;
INSERT INTO `id_gapless_lock` VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9),(10),(11),(12),(13),(14),(15),(16),(17),(18),(19),(20),(21),(22),(23),(24),(25),(26),(27),(28),(29),(30),(31),(32),(33),(34),(35),(36),(37),(38),(39),(40),(41),(42),(43),(44),(45),(46),(47),(48),(49),(50),(51),(52),(53),(54),(55),(56),(57),(58),(59),(60),(61),(62),(63),(64),(65),(66),(67),(68),(69),(70),(71),(72),(73),(74),(75),(76),(77),(78),(79),(80),(81),(82),(83),(84),(85),(86),(87),(88),(89),(90),(91),(92),(93),(94),(95),(96),(97),(98),(99),(100),(101),(102),(103),(104),(105),(106),(107),(108),(109),(110),(111),(112),(113),(114),(115),(116),(117),(118),(119),(120),(121),(122),(123),(124),(125),(126),(127),(128),(129),(130),(131),(132),(133),(134),(135),(136),(137),(138),(139),(140),(141),(142),(143),(144),(145),(146),(147),(148),(149),(150),(151),(152),(153),(154),(155),(156),(157),(158),(159),(160),(161),(162),(163),(164),(165),(166),(167),(168),(169),(170),(171),(172),(173),(174),(175),(176),(177),(178),(179),(180),(181),(182),(183),(184),(185),(186),(187),(188),(189),(190),(191),(192),(193),(194),(195),(196),(197),(198),(199),(200),(201),(202),(203),(204),(205),(206),(207),(208),(209),(210),(211),(212),(213),(214),(215),(216),(217),(218),(219),(220),(221),(222),(223),(224),(225),(226),(227),(228),(229),(230),(231),(232),(233),(234),(235),(236),(237),(238),(239),(240),(241),(242),(243),(244),(245),(246),(247),(248),(249),(250),(251),(252),(253),(254),(255),(256),(257),(258),(259),(260),(261),(262),(263),(264),(265),(266),(267),(268),(269),(270),(271),(272),(273),(274),(275),(276),(277),(278),(279),(280),(281),(282),(283),(284),(285),(286),(287),(288),(289),(290),(291),(292),(293),(294),(295),(296),(297),(298),(299),(300),(301),(302),(303),(304),(305),(306),(307),(308),(309),(310),(311),(312),(313),(314),(315),(316),(317),(318),(319),(320),(321),(322),(323),(324),(325),(326),(327),(328),(329),(330),(331),(332),(333),(334),(335),(336),(337),(338),(339),(340),(341),(342),(343),(344),(345),(346),(347),(348),(349),(350),(351),(352),(353),(354),(355),(356),(357),(358),(359),(360),(361),(362),(363),(364),(365),(366),(367),(368),(369),(370),(371),(372),(373),(374),(375),(376),(377),(378),(379),(380),(381),(382),(383),(384),(385),(386),(387),(388),(389),(390),(391),(392),(393),(394),(395),(396),(397),(398),(399),(400),(401),(402),(403),(404),(405),(406),(407),(408),(409),(410),(411),(412),(413),(414),(415),(416),(417),(418),(419),(420),(421),(422),(423),(424),(425),(426),(427),(428),(429),(430),(431),(432),(433),(434),(435),(436),(437),(438),(439),(440),(441),(442),(443),(444),(445),(446),(447),(448),(449),(450),(451),(452),(453),(454),(455),(456),(457),(458),(459),(460),(461),(462),(463),(464),(465),(466),(467),(468),(469),(470),(471),(472),(473),(474),(475),(476),(477),(478),(479),(480),(481),(482),(483),(484),(485),(486),(487),(488),(489),(490),(491),(492),(493),(494),(495),(496),(497),(498),(499),(500),(501),(502),(503),(504),(505),(506),(507),(508),(509),(510),(511),(512),(513),(514),(515),(516),(517),(518),(519),(520),(521),(522),(523),(524),(525),(526),(527),(528),(529),(530),(531),(532),(533),(534),(535),(536),(537),(538),(539),(540),(541),(542),(543),(544),(545),(546),(547),(548),(549),(550),(551),(552),(553),(554),(555),(556),(557),(558),(559),(560),(561),(562),(563),(564),(565),(566),(567),(568),(569),(570),(571),(572),(573),(574),(575),(576),(577),(578),(579),(580),(581),(582),(583),(584),(585),(586),(587),(588),(589),(590),(591),(592),(593),(594),(595),(596),(597),(598),(599),(600),(601),(602),(603),(604),(605),(606),(607),(608),(609),(610),(611),(612),(613),(614),(615),(616),(617),(618),(619),(620),(621),(622),(623),(624),(625),(626),(627),(628),(629),(630),(631),(632),(633),(634),(635),(636),(637),(638),(639),(640),(641),(642),(643),(644),(645),(646),(647),(648),(649),(650),(651),(652),(653),(654),(655),(656),(657),(658),(659),(660),(661),(662),(663),(664),(665),(666),(667),(668),(669),(670),(671),(672),(673),(674),(675),(676),(677),(678),(679),(680),(681),(682),(683),(684),(685),(686),(687),(688),(689),(690),(691),(692),(693),(694),(695),(696),(697),(698),(699),(700),(701),(702),(703),(704),(705),(706),(707),(708),(709),(710),(711),(712),(713),(714),(715),(716),(717),(718),(719),(720),(721),(722),(723),(724),(725),(726),(727),(728),(729),(730),(731),(732),(733),(734),(735),(736),(737),(738),(739),(740),(741),(742),(743),(744),(745),(746),(747),(748),(749),(750),(751),(752),(753),(754),(755),(756),(757),(758),(759),(760),(761),(762),(763),(764),(765),(766),(767),(768),(769),(770),(771),(772),(773),(774),(775),(776),(777),(778),(779),(780),(781),(782),(783),(784),(785),(786),(787),(788),(789),(790),(791),(792),(793),(794),(795),(796),(797),(798),(799),(800),(801),(802),(803),(804),(805),(806),(807),(808),(809),(810),(811),(812),(813),(814),(815),(816),(817),(818),(819),(820),(821),(822),(823),(824),(825),(826),(827),(828),(829),(830),(831),(832),(833),(834),(835),(836),(837),(838),(839),(840),(841),(842),(843),(844),(845),(846),(847),(848),(849),(850),(851),(852),(853),(854),(855),(856),(857),(858),(859),(860),(861),(862),(863),(864),(865),(866),(867),(868),(869),(870),(871),(872),(873),(874),(875),(876),(877),(878),(879),(880),(881),(882),(883),(884),(885),(886),(887),(888),(889),(890),(891),(892),(893),(894),(895),(896),(897),(898),(899),(900),(901),(902),(903),(904),(905),(906),(907),(908),(909),(910),(911),(912),(913),(914),(915),(916),(917),(918),(919),(920),(921),(922),(923),(924),(925),(926),(927),(928),(929),(930),(931),(932),(933),(934),(935),(936),(937),(938),(939),(940),(941),(942),(943),(944),(945),(946),(947),(948),(949),(950),(951),(952),(953),(954),(955),(956),(957),(958),(959),(960),(961),(962),(963),(964),(965),(966),(967),(968),(969),(970),(971),(972),(973),(974),(975),(976),(977),(978),(979),(980),(981),(982),(983),(984),(985),(986),(987),(988),(989),(990),(991),(992),(993),(994),(995),(996),(997),(998),(999),(1000),(1001),(1002),(1003),(1004),(1005),(1006),(1007),(1008),(1009),(1010),(1011),(1012),(1013),(1014),(1015),(1016),(1017),(1018),(1019),(1020),(1021),(1022),(1023);
/*!40000 ALTER TABLE `id_gapless_lock` ENABLE KEYS */;
UNLOCK TABLES;
DROP TABLE IF EXISTS `id_series`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `id_series` (
  `name` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_520_ci NOT NULL COMMENT 'Name of the series. Letter case and accents are ignored. Never change it',
  `format` varchar(128) NOT NULL COMMENT 'Such as SO-{yyyy}{mm}{dd}-{n:6}. Never change it',
  `zone` varchar(64) NOT NULL COMMENT 'Such as Asia/Shanghai or +08:00. Never change it',
  `reset` enum('day','month','year','never') NOT NULL COMMENT 'How often numbers start again at 1. Never change it',
  `step` bigint NOT NULL COMMENT 'Copied to the row of each new period',
  `max_step` bigint NOT NULL COMMENT 'Copied to the row of each new period',
  `failover_gap` bigint NOT NULL COMMENT 'Copied to the row of each new period',
  `year_starts` varchar(10) NOT NULL DEFAULT '' COMMENT 'First day of the fiscal year, such as 04-01, or empty. Never change it',
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci COMMENT='idalloc: one row per series. Add them with idalloc series create';
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `id_series` WRITE;
/*!40000 ALTER TABLE `id_series` DISABLE KEYS */;
INSERT INTO `id_series` VALUES ('inv','INV/{fy}-{fy+1}/{n:5}','UTC','year',10,100,10000,'04-01'),('so','SO-{yyyy}{mm}{dd}-{n:6}','Asia/Shanghai','day',10,1000,100000,'');
/*!40000 ALTER TABLE `id_series` ENABLE KEYS */;
UNLOCK TABLES;
DROP TABLE IF EXISTS `id_server`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `id_server` (
  `id` tinyint NOT NULL COMMENT 'Always 1',
  `server` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL COMMENT 'The server last written to, with its boot if it does not flush each commit',
  `fence_enabled` tinyint(1) NOT NULL DEFAULT '1' COMMENT 'Skip ahead when another server answers. Switch off only where no commit can be lost',
  `fences` bigint NOT NULL DEFAULT '0' COMMENT 'Fences so far',
  `fenced_at` bigint NOT NULL DEFAULT '0' COMMENT 'Unix second of the last fence',
  `installation` bigint NOT NULL COMMENT 'Random: tells these tables from others at the same address',
  `boot` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT NULL COMMENT 'Bookkeeping: the server last written to, and when it started',
  `boot_fences` bigint DEFAULT NULL COMMENT 'Bookkeeping: the value of fences when boot was written. boot is void if they differ',
  `site` tinyint DEFAULT NULL COMMENT 'Bookkeeping: 0 on the first of several sites, id_site.number on the others',
  `mark` float NOT NULL DEFAULT '16777200' COMMENT 'Bookkeeping: 16777215, which a dump rounds. Any other value sets off a fence',
  `epoch` bigint NOT NULL DEFAULT '0' COMMENT 'Bookkeeping: a fence raises it, and writes it into every sequence and worker',
  `skipped` bigint NOT NULL DEFAULT '0' COMMENT 'Bookkeeping: the sum of all that idalloc fence --skip N was given. New rows start past it',
  `skipped_at` bigint NOT NULL DEFAULT '0' COMMENT 'Bookkeeping: Unix second of the last such fence',
  PRIMARY KEY (`id`),
  CONSTRAINT `keep one row in id_server` CHECK ((`id` = 1))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci COMMENT='idalloc: guards against a failover that lost writes';
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `id_server` WRITE;
/*!40000 ALTER TABLE `id_server` DISABLE KEYS */;
INSERT INTO `id_server` VALUES (1,'4238f3ec-04d0-11f2-b6f7-02fc00000001',0,0,0,6449053984073094,'4238f3ec-04d0-11f2-b6f7-02fc00000001/1798690291',0,NULL,16777200,0,0,0);
/*!40000 ALTER TABLE `id_server` ENABLE KEYS */;
UNLOCK TABLES;
DROP TABLE IF EXISTS `id_site`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `id_site` (
  `number` tinyint NOT NULL COMMENT 'From 1. It chooses the range of numbers',
  `name` varchar(64) NOT NULL COMMENT 'As given to idalloc site add',
  `address` varchar(512) NOT NULL COMMENT 'Where its database was last seen, for people',
  `installation` bigint NOT NULL COMMENT 'id_server.installation of its database',
  `first_installation` bigint NOT NULL COMMENT 'id_server.installation of the first site',
  `delivered` tinyint(1) NOT NULL COMMENT 'Its database has received the numbers and the workers',
  PRIMARY KEY (`number`),
  UNIQUE KEY `name` (`name`),
  UNIQUE KEY `installation` (`installation`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci COMMENT='idalloc: on the first site, all further ones; on those, their own row. Never delete one';
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `id_site` WRITE;
/*!40000 ALTER TABLE `id_site` DISABLE KEYS */;
/*!40000 ALTER TABLE `id_site` ENABLE KEYS */;
UNLOCK TABLES;
DROP TABLE IF EXISTS `id_site_worker`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `id_site_worker` (
  `worker` smallint NOT NULL COMMENT 'A worker that the first site has given away',
  `site` tinyint NOT NULL COMMENT 'id_site.number of its owner',
  `until` bigint NOT NULL COMMENT 'Unix second up to which the first site may have used it',
  PRIMARY KEY (`worker`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci COMMENT='idalloc: the workers of the sites in id_site';
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `id_site_worker` WRITE;
/*!40000 ALTER TABLE `id_site_worker` DISABLE KEYS */;
/*!40000 ALTER TABLE `id_site_worker` ENABLE KEYS */;
UNLOCK TABLES;
DROP TABLE IF EXISTS `id_worker`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `id_worker` (
  `worker` smallint NOT NULL COMMENT 'Snowflake worker, 1 to 1023',
  `until` bigint NOT NULL DEFAULT '0' COMMENT 'Unix second up to which its time is reserved. Never lower it',
  `token` bigint DEFAULT NULL COMMENT 'Lets the holder renew and release. NULL when nobody may',
  `holder` varchar(255) NOT NULL DEFAULT '' COMMENT 'Host and process that took it last',
  `server_epoch` bigint DEFAULT '0' COMMENT 'Bookkeeping: id_server.epoch at the last write. Any other value but NULL sets off a fence',
  `probe` bigint DEFAULT NULL COMMENT 'Bookkeeping: written to see whether commits finish',
  PRIMARY KEY (`worker`),
  CONSTRAINT `keep worker from 1 to 1023` CHECK ((`worker` between 1 and 1023))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci COMMENT='idalloc: leases on snowflake workers';
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `id_worker` WRITE;
/*!40000 ALTER TABLE `id_worker` DISABLE KEYS */;
INSERT INTO `id_worker` VALUES (1,0,NULL,'',0,NULL),(2,0,NULL,'',0,NULL),(3,0,NULL,'',0,NULL),(4,0,NULL,'',0,NULL),(5,0,NULL,'',0,NULL),(6,0,NULL,'',0,NULL),(7,0,NULL,'',0,NULL),(8,0,NULL,'',0,NULL),(9,0,NULL,'',0,NULL),(10,0,NULL,'',0,NULL),(11,0,NULL,'',0,NULL),(12,0,NULL,'',0,NULL),(13,0,NULL,'',0,NULL),(14,0,NULL,'',0,NULL),(15,0,NULL,'',0,NULL),(16,0,NULL,'',0,NULL),(17,0,NULL,'',0,NULL),(18,0,NULL,'',0,NULL),(19,0,NULL,'',0,NULL),(20,0,NULL,'',0,NULL),(21,0,NULL,'',0,NULL),(22,0,NULL,'',0,NULL),(23,0,NULL,'',0,NULL),(24,0,NULL,'',0,NULL),(25,0,NULL,'',0,NULL),(26,0,NULL,'',0,NULL),(27,0,NULL,'',0,NULL),(28,0,NULL,'',0,NULL),(29,0,NULL,'',0,NULL),(30,0,NULL,'',0,NULL),(31,0,NULL,'',0,NULL),(32,0,NULL,'',0,NULL),(33,0,NULL,'',0,NULL),(34,0,NULL,'',0,NULL),(35,0,NULL,'',0,NULL),(36,0,NULL,'',0,NULL),(37,0,NULL,'',0,NULL),(38,0,NULL,'',0,NULL),(39,0,NULL,'',0,NULL),(40,0,NULL,'',0,NULL),(41,0,NULL,'',0,NULL),(42,0,NULL,'',0,NULL),(43,0,NULL,'',0,NULL),(44,0,NULL,'',0,NULL),(45,0,NULL,'',0,NULL),(46,0,NULL,'',0,NULL),(47,0,NULL,'',0,NULL),(48,0,NULL,'',0,NULL),(49,0,NULL,'',0,NULL),(50,0,NULL,'',0,NULL),(51,0,NULL,'',0,NULL),(52,0,NULL,'',0,NULL),(53,0,NULL,'',0,NULL),(54,0,NULL,'',0,NULL),(55,0,NULL,'',0,NULL),(56,0,NULL,'',0,NULL),(57,0,NULL,'',0,NULL),(58,0,NULL,'',0,NULL),(59,0,NULL,'',0,NULL),(60,0,NULL,'',0,NULL),(61,0,NULL,'',0,NULL),(62,0,NULL,'',0,NULL),(63,0,NULL,'',0,NULL),(64,0,NULL,'',0,NULL),(65,0,NULL,'',0,NULL),(66,0,NULL,'',0,NULL),(67,0,NULL,'',0,NULL),(68,0,NULL,'',0,NULL),(69,0,NULL,'',0,NULL),(70,0,NULL,'',0,NULL),(71,0,NULL,'',0,NULL),(72,0,NULL,'',0,NULL),(73,0,NULL,'',0,NULL),(74,0,NULL,'',0,NULL),(75,0,NULL,'',0,NULL),(76,0,NULL,'',0,NULL),(77,0,NULL,'',0,NULL),(78,0,NULL,'',0,NULL),(79,0,NULL,'',0,NULL),(80,0,NULL,'',0,NULL),(81,0,NULL,'',0,NULL),(82,0,NULL,'',0,NULL),(83,0,NULL,'',0,NULL),(84,0,NULL,'',0,NULL),(85,0,NULL,'',0,NULL),(86,0,NULL,'',0,NULL),(87,0,NULL,'',0,NULL),(88,0,NULL,'',0,NULL),(89,0,NULL,'',0,NULL),(90,0,NULL,'',0,NULL),(91,0,NULL,'',0,NULL),(92,0,NULL,'',0,NULL),(93,0,NULL,'',0,NULL),(94,0,NULL,'',0,NULL),(95,0,NULL,'',0,NULL),(96,0,NULL,'',0,NULL),(97,0,NULL,'',0,NULL),(98,0,NULL,'',0,NULL),(99,0,NULL,'',0,NULL),(100,0,NULL,'',0,NULL),(101,0,NULL,'',0,NULL),(102,0,NULL,'',0,NULL),(103,0,NULL,'',0,NULL),(104,0,NULL,'',0,NULL),(105,0,NULL,'',0,NULL),(106,0,NULL,'',0,NULL),(107,0,NULL,'',0,NULL),(108,0,NULL,'',0,NULL),(109,0,NULL,'',0,NULL),(110,0,NULL,'',0,NULL),(111,0,NULL,'',0,NULL),(112,0,NULL,'',0,NULL),(113,0,NULL,'',0,NULL),(114,0,NULL,'',0,NULL),(115,0,NULL,'',0,NULL),(116,0,NULL,'',0,NULL),(117,0,NULL,'',0,NULL),(118,0,NULL,'',0,NULL),(119,0,NULL,'',0,NULL),(120,0,NULL,'',0,NULL),(121,0,NULL,'',0,NULL),(122,0,NULL,'',0,NULL),(123,0,NULL,'',0,NULL),(124,0,NULL,'',0,NULL),(125,0,NULL,'',0,NULL),(126,0,NULL,'',0,NULL),(127,0,NULL,'',0,NULL),(128,0,NULL,'',0,NULL),(129,0,NULL,'',0,NULL),(130,0,NULL,'',0,NULL),(131,0,NULL,'',0,NULL),(132,0,NULL,'',0,NULL),(133,0,NULL,'',0,NULL),(134,0,NULL,'',0,NULL),(135,0,NULL,'',0,NULL),(136,0,NULL,'',0,NULL),(137,0,NULL,'',0,NULL),(138,0,NULL,'',0,NULL),(139,0,NULL,'',0,NULL),(140,0,NULL,'',0,NULL),(141,0,NULL,'',0,NULL),(142,0,NULL,'',0,NULL),(143,0,NULL,'',0,NULL),(144,0,NULL,'',0,NULL),(145,0,NULL,'',0,NULL),(146,0,NULL,'',0,NULL),(147,0,NULL,'',0,NULL),(148,0,NULL,'',0,NULL),(149,0,NULL,'',0,NULL),(150,0,NULL,'',0,NULL),(151,0,NULL,'',0,NULL),(152,0,NULL,'',0,NULL),(153,0,NULL,'',0,NULL),(154,0,NULL,'',0,NULL),(155,0,NULL,'',0,NULL),(156,0,NULL,'',0,NULL),(157,0,NULL,'',0,NULL),(158,0,NULL,'',0,NULL),(159,0,NULL,'',0,NULL),(160,0,NULL,'',0,NULL),(161,0,NULL,'',0,NULL),(162,0,NULL,'',0,NULL),(163,0,NULL,'',0,NULL),(164,0,NULL,'',0,NULL),(165,0,NULL,'',0,NULL),(166,0,NULL,'',0,NULL),(167,0,NULL,'',0,NULL),(168,0,NULL,'',0,NULL),(169,0,NULL,'',0,NULL),(170,0,NULL,'',0,NULL),(171,0,NULL,'',0,NULL),(172,0,NULL,'',0,NULL),(173,0,NULL,'',0,NULL),(174,0,NULL,'',0,NULL),(175,0,NULL,'',0,NULL),(176,0,NULL,'',0,NULL),(177,0,NULL,'',0,NULL),(178,0,NULL,'',0,NULL),(179,0,NULL,'',0,NULL),(180,0,NULL,'',0,NULL),(181,0,NULL,'',0,NULL),(182,0,NULL,'',0,NULL),(183,0,NULL,'',0,NULL),(184,0,NULL,'',0,NULL),(185,0,NULL,'',0,NULL),(186,0,NULL,'',0,NULL),(187,0,NULL,'',0,NULL),(188,0,NULL,'',0,NULL),(189,0,NULL,'',0,NULL),(190,0,NULL,'',0,NULL),(191,0,NULL,'',0,NULL),(192,0,NULL,'',0,NULL),(193,0,NULL,'',0,NULL),(194,0,NULL,'',0,NULL),(195,0,NULL,'',0,NULL),(196,0,NULL,'',0,NULL),(197,0,NULL,'',0,NULL),(198,0,NULL,'',0,NULL),(199,0,NULL,'',0,NULL),(200,0,NULL,'',0,NULL),(201,0,NULL,'',0,NULL),(202,0,NULL,'',0,NULL),(203,0,NULL,'',0,NULL),(204,0,NULL,'',0,NULL),(205,0,NULL,'',0,NULL),(206,0,NULL,'',0,NULL),(207,0,NULL,'',0,NULL),(208,0,NULL,'',0,NULL),(209,0,NULL,'',0,NULL),(210,0,NULL,'',0,NULL),(211,0,NULL,'',0,NULL),(212,0,NULL,'',0,NULL),(213,0,NULL,'',0,NULL),(214,0,NULL,'',0,NULL),(215,0,NULL,'',0,NULL),(216,0,NULL,'',0,NULL),(217,0,NULL,'',0,NULL),(218,0,NULL,'',0,NULL),(219,0,NULL,'',0,NULL),(220,0,NULL,'',0,NULL),(221,0,NULL,'',0,NULL),(222,0,NULL,'',0,NULL),(223,0,NULL,'',0,NULL),(224,0,NULL,'',0,NULL),(225,0,NULL,'',0,NULL),(226,0,NULL,'',0,NULL),(227,0,NULL,'',0,NULL),(228,0,NULL,'',0,NULL),(229,0,NULL,'',0,NULL),(230,0,NULL,'',0,NULL),(231,0,NULL,'',0,NULL),(232,0,NULL,'',0,NULL),(233,0,NULL,'',0,NULL),(234,0,NULL,'',0,NULL),(235,0,NULL,'',0,NULL),(236,0,NULL,'',0,NULL),(237,0,NULL,'',0,NULL),(238,0,NULL,'',0,NULL),(239,0,NULL,'',0,NULL),(240,0,NULL,'',0,NULL),(241,0,NULL,'',0,NULL),(242,0,NULL,'',0,NULL),(243,0,NULL,'',0,NULL),(244,0,NULL,'',0,NULL),(245,0,NULL,'',0,NULL),(246,0,NULL,'',0,NULL),(247,0,NULL,'',0,NULL),(248,0,NULL,'',0,NULL),(249,0,NULL,'',0,NULL),(250,0,NULL,'',0,NULL),(251,0,NULL,'',0,NULL),(252,0,NULL,'',0,NULL),(253,0,NULL,'',0,NULL),(254,0,NULL,'',0,NULL),(255,0,NULL,'',0,NULL),(256,0,NULL,'',0,NULL),(257,0,NULL,'',0,NULL),(258,0,NULL,'',0,NULL),(259,0,NULL,'',0,NULL),(260,0,NULL,'',0,NULL),(261,0,NULL,'',0,NULL),(262,0,NULL,'',0,NULL),(263,0,NULL,'',0,NULL),(264,0,NULL,'',0,NULL),(265,0,NULL,'',0,NULL),(266,0,NULL,'',0,NULL),(267,0,NULL,'',0,NULL),(268,0,NULL,'',0,NULL),(269,0,NULL,'',0,NULL),(270,0,NULL,'',0,NULL),(271,0,NULL,'',0,NULL),(272,0,NULL,'',0,NULL),(273,0,NULL,'',0,NULL),(274,0,NULL,'',0,NULL),(275,0,NULL,'',0,NULL),(276,0,NULL,'',0,NULL),(277,0,NULL,'',0,NULL),(278,0,NULL,'',0,NULL),(279,0,NULL,'',0,NULL),(280,0,NULL,'',0,NULL),(281,0,NULL,'',0,NULL),(282,0,NULL,'',0,NULL),(283,0,NULL,'',0,NULL),(284,0,NULL,'',0,NULL),(285,0,NULL,'',0,NULL),(286,0,NULL,'',0,NULL),(287,0,NULL,'',0,NULL),(288,0,NULL,'',0,NULL),(289,0,NULL,'',0,NULL),(290,0,NULL,'',0,NULL),(291,0,NULL,'',0,NULL),(292,0,NULL,'',0,NULL),(293,0,NULL,'',0,NULL),(294,0,NULL,'',0,NULL),(295,0,NULL,'',0,NULL),(296,0,NULL,'',0,NULL),(297,0,NULL,'',0,NULL),(298,0,NULL,'',0,NULL),(299,0,NULL,'',0,NULL),(300,0,NULL,'',0,NULL),(301,0,NULL,'',0,NULL),(302,0,NULL,'',0,NULL),(303,0,NULL,'',0,NULL),(304,0,NULL,'',0,NULL),(305,0,NULL,'',0,NULL),(306,0,NULL,'',0,NULL),(307,0,NULL,'',0,NULL),(308,0,NULL,'',0,NULL),(309,0,NULL,'',0,NULL),(310,0,NULL,'',0,NULL),(311,0,NULL,'',0,NULL),(312,0,NULL,'',0,NULL),(313,0,NULL,'',0,NULL),(314,0,NULL,'',0,NULL),(315,0,NULL,'',0,NULL),(316,0,NULL,'',0,NULL),(317,0,NULL,'',0,NULL),(318,0,NULL,'',0,NULL),(319,0,NULL,'',0,NULL),(320,0,NULL,'',0,NULL),(321,0,NULL,'',0,NULL),(322,0,NULL,'',0,NULL),(323,0,NULL,'',0,NULL),(324,0,NULL,'',0,NULL),(325,0,NULL,'',0,NULL),(326,0,NULL,'',0,NULL),(327,0,NULL,'',0,NULL),(328,0,NULL,'',0,NULL),(329,0,NULL,'',0,NULL),(330,0,NULL,'',0,NULL),(331,0,NULL,'',0,NULL),(332,0,NULL,'',0,NULL),(333,0,NULL,'',0,NULL),(334,0,NULL,'',0,NULL),(335,0,NULL,'',0,NULL),(336,0,NULL,'',0,NULL),(337,0,NULL,'',0,NULL),(338,0,NULL,'',0,NULL),(339,0,NULL,'',0,NULL),(340,0,NULL,'',0,NULL),(341,0,NULL,'',0,NULL),(342,0,NULL,'',0,NULL),(343,0,NULL,'',0,NULL),(344,0,NULL,'',0,NULL),(345,0,NULL,'',0,NULL),(346,0,NULL,'',0,NULL),(347,0,NULL,'',0,NULL),(348,0,NULL,'',0,NULL),(349,0,NULL,'',0,NULL),(350,0,NULL,'',0,NULL),(351,0,NULL,'',0,NULL),(352,0,NULL,'',0,NULL),(353,0,NULL,'',0,NULL),(354,0,NULL,'',0,NULL),(355,0,NULL,'',0,NULL),(356,0,NULL,'',0,NULL),(357,0,NULL,'',0,NULL),(358,0,NULL,'',0,NULL),(359,0,NULL,'',0,NULL),(360,0,NULL,'',0,NULL),(361,0,NULL,'',0,NULL),(362,0,NULL,'',0,NULL),(363,0,NULL,'',0,NULL),(364,0,NULL,'',0,NULL),(365,0,NULL,'',0,NULL),(366,0,NULL,'',0,NULL),(367,0,NULL,'',0,NULL),(368,0,NULL,'',0,NULL),(369,0,NULL,'',0,NULL),(370,0,NULL,'',0,NULL),(371,0,NULL,'',0,NULL),(372,0,NULL,'',0,NULL),(373,0,NULL,'',0,NULL),(374,0,NULL,'',0,NULL),(375,0,NULL,'',0,NULL),(376,0,NULL,'',0,NULL),(377,0,NULL,'',0,NULL),(378,0,NULL,'',0,NULL),(379,0,NULL,'',0,NULL),(380,0,NULL,'',0,NULL),(381,0,NULL,'',0,NULL),(382,0,NULL,'',0,NULL),(383,0,NULL,'',0,NULL),(384,0,NULL,'',0,NULL),(385,0,NULL,'',0,NULL),(386,0,NULL,'',0,NULL),(387,0,NULL,'',0,NULL),(388,0,NULL,'',0,NULL),(389,0,NULL,'',0,NULL),(390,0,NULL,'',0,NULL),(391,0,NULL,'',0,NULL),(392,0,NULL,'',0,NULL),(393,0,NULL,'',0,NULL),(394,0,NULL,'',0,NULL),(395,0,NULL,'',0,NULL),(396,0,NULL,'',0,NULL),(397,0,NULL,'',0,NULL),(398,0,NULL,'',0,NULL),(399,0,NULL,'',0,NULL),(400,0,NULL,'',0,NULL),(401,0,NULL,'',0,NULL),(402,0,NULL,'',0,NULL),(403,0,NULL,'',0,NULL),(404,0,NULL,'',0,NULL),(405,0,NULL,'',0,NULL),(406,0,NULL,'',0,NULL),(407,0,NULL,'',0,NULL),(408,0,NULL,'',0,NULL),(409,0,NULL,'',0,NULL),(410,0,NULL,'',0,NULL),(411,0,NULL,'',0,NULL),(412,0,NULL,'',0,NULL),(413,0,NULL,'',0,NULL),(414,0,NULL,'',0,NULL),(415,0,NULL,'',0,NULL),(416,0,NULL,'',0,NULL),(417,0,NULL,'',0,NULL),(418,0,NULL,'',0,NULL),(419,0,NULL,'',0,NULL),(420,0,NULL,'',0,NULL),(421,0,NULL,'',0,NULL),(422,0,NULL,'',0,NULL),(423,0,NULL,'',0,NULL),(424,0,NULL,'',0,NULL),(425,0,NULL,'',0,NULL),(426,0,NULL,'',0,NULL),(427,0,NULL,'',0,NULL),(428,0,NULL,'',0,NULL),(429,0,NULL,'',0,NULL),(430,0,NULL,'',0,NULL),(431,0,NULL,'',0,NULL),(432,0,NULL,'',0,NULL),(433,0,NULL,'',0,NULL),(434,0,NULL,'',0,NULL),(435,0,NULL,'',0,NULL),(436,0,NULL,'',0,NULL),(437,0,NULL,'',0,NULL),(438,0,NULL,'',0,NULL),(439,0,NULL,'',0,NULL),(440,0,NULL,'',0,NULL),(441,0,NULL,'',0,NULL),(442,0,NULL,'',0,NULL),(443,0,NULL,'',0,NULL),(444,0,NULL,'',0,NULL),(445,0,NULL,'',0,NULL),(446,0,NULL,'',0,NULL),(447,0,NULL,'',0,NULL),(448,0,NULL,'',0,NULL),(449,0,NULL,'',0,NULL),(450,0,NULL,'',0,NULL),(451,0,NULL,'',0,NULL),(452,0,NULL,'',0,NULL),(453,0,NULL,'',0,NULL),(454,0,NULL,'',0,NULL),(455,0,NULL,'',0,NULL),(456,0,NULL,'',0,NULL),(457,0,NULL,'',0,NULL),(458,0,NULL,'',0,NULL),(459,0,NULL,'',0,NULL),(460,0,NULL,'',0,NULL),(461,0,NULL,'',0,NULL),(462,0,NULL,'',0,NULL),(463,0,NULL,'',0,NULL),(464,0,NULL,'',0,NULL),(465,0,NULL,'',0,NULL),(466,0,NULL,'',0,NULL),(467,0,NULL,'',0,NULL),(468,0,NULL,'',0,NULL),(469,0,NULL,'',0,NULL),(470,0,NULL,'',0,NULL),(471,0,NULL,'',0,NULL),(472,0,NULL,'',0,NULL),(473,0,NULL,'',0,NULL),(474,0,NULL,'',0,NULL),(475,0,NULL,'',0,NULL),(476,0,NULL,'',0,NULL),(477,0,NULL,'',0,NULL),(478,0,NULL,'',0,NULL),(479,0,NULL,'',0,NULL),(480,0,NULL,'',0,NULL),(481,0,NULL,'',0,NULL),(482,0,NULL,'',0,NULL),(483,0,NULL,'',0,NULL),(484,0,NULL,'',0,NULL),(485,0,NULL,'',0,NULL),(486,0,NULL,'',0,NULL),(487,0,NULL,'',0,NULL),(488,0,NULL,'',0,NULL),(489,0,NULL,'',0,NULL),(490,0,NULL,'',0,NULL),(491,0,NULL,'',0,NULL),(492,0,NULL,'',0,NULL),(493,0,NULL,'',0,NULL),(494,0,NULL,'',0,NULL),(495,0,NULL,'',0,NULL),(496,0,NULL,'',0,NULL),(497,0,NULL,'',0,NULL),(498,0,NULL,'',0,NULL),(499,0,NULL,'',0,NULL),(500,0,NULL,'',0,NULL),(501,0,NULL,'',0,NULL),(502,0,NULL,'',0,NULL),(503,0,NULL,'',0,NULL),(504,0,NULL,'',0,NULL),(505,0,NULL,'',0,NULL),(506,0,NULL,'',0,NULL),(507,0,NULL,'',0,NULL),(508,0,NULL,'',0,NULL),(509,0,NULL,'',0,NULL),(510,0,NULL,'',0,NULL),(511,0,NULL,'',0,NULL),(512,0,NULL,'',0,NULL),(513,0,NULL,'',0,NULL),(514,0,NULL,'',0,NULL),(515,0,NULL,'',0,NULL),(516,0,NULL,'',0,NULL),(517,0,NULL,'',0,NULL),(518,0,NULL,'',0,NULL),(519,0,NULL,'',0,NULL),(520,0,NULL,'',0,NULL),(521,1798690296,NULL,'',0,NULL),(522,0,NULL,'',0,NULL),(523,0,NULL,'',0,NULL),(524,0,NULL,'',0,NULL),(525,0,NULL,'',0,NULL),(526,0,NULL,'',0,NULL),(527,0,NULL,'',0,NULL),(528,0,NULL,'',0,NULL),(529,0,NULL,'',0,NULL),(530,0,NULL,'',0,NULL),(531,0,NULL,'',0,NULL),(532,0,NULL,'',0,NULL),(533,0,NULL,'',0,NULL),(534,0,NULL,'',0,NULL),(535,0,NULL,'',0,NULL),(536,0,NULL,'',0,NULL),(537,0,NULL,'',0,NULL),(538,0,NULL,'',0,NULL),(539,0,NULL,'',0,NULL),(540,0,NULL,'',0,NULL),(541,0,NULL,'',0,NULL),(542,0,NULL,'',0,NULL),(543,0,NULL,'',0,NULL),(544,0,NULL,'',0,NULL),(545,0,NULL,'',0,NULL),(546,0,NULL,'',0,NULL),(547,0,NULL,'',0,NULL),(548,0,NULL,'',0,NULL),(549,0,NULL,'',0,NULL),(550,0,NULL,'',0,NULL),(551,0,NULL,'',0,NULL),(552,0,NULL,'',0,NULL),(553,0,NULL,'',0,NULL),(554,0,NULL,'',0,NULL),(555,0,NULL,'',0,NULL),(556,0,NULL,'',0,NULL),(557,0,NULL,'',0,NULL),(558,0,NULL,'',0,NULL),(559,0,NULL,'',0,NULL),(560,0,NULL,'',0,NULL),(561,0,NULL,'',0,NULL),(562,0,NULL,'',0,NULL),(563,0,NULL,'',0,NULL),(564,0,NULL,'',0,NULL),(565,0,NULL,'',0,NULL),(566,0,NULL,'',0,NULL),(567,0,NULL,'',0,NULL),(568,0,NULL,'',0,NULL),(569,0,NULL,'',0,NULL),(570,0,NULL,'',0,NULL),(571,0,NULL,'',0,NULL),(572,0,NULL,'',0,NULL),(573,0,NULL,'',0,NULL),(574,0,NULL,'',0,NULL),(575,0,NULL,'',0,NULL),(576,0,NULL,'',0,NULL),(577,0,NULL,'',0,NULL),(578,0,NULL,'',0,NULL),(579,0,NULL,'',0,NULL),(580,0,NULL,'',0,NULL),(581,0,NULL,'',0,NULL),(582,0,NULL,'',0,NULL),(583,0,NULL,'',0,NULL),(584,0,NULL,'',0,NULL),(585,0,NULL,'',0,NULL),(586,0,NULL,'',0,NULL),(587,0,NULL,'',0,NULL),(588,0,NULL,'',0,NULL),(589,0,NULL,'',0,NULL),(590,0,NULL,'',0,NULL),(591,0,NULL,'',0,NULL),(592,0,NULL,'',0,NULL),(593,0,NULL,'',0,NULL),(594,0,NULL,'',0,NULL),(595,0,NULL,'',0,NULL),(596,0,NULL,'',0,NULL),(597,0,NULL,'',0,NULL),(598,0,NULL,'',0,NULL),(599,0,NULL,'',0,NULL),(600,0,NULL,'',0,NULL),(601,0,NULL,'',0,NULL),(602,0,NULL,'',0,NULL),(603,0,NULL,'',0,NULL),(604,0,NULL,'',0,NULL),(605,0,NULL,'',0,NULL),(606,0,NULL,'',0,NULL),(607,0,NULL,'',0,NULL),(608,0,NULL,'',0,NULL),(609,0,NULL,'',0,NULL),(610,0,NULL,'',0,NULL),(611,0,NULL,'',0,NULL),(612,0,NULL,'',0,NULL),(613,0,NULL,'',0,NULL),(614,0,NULL,'',0,NULL),(615,0,NULL,'',0,NULL),(616,0,NULL,'',0,NULL),(617,0,NULL,'',0,NULL),(618,0,NULL,'',0,NULL),(619,0,NULL,'',0,NULL),(620,0,NULL,'',0,NULL),(621,0,NULL,'',0,NULL),(622,0,NULL,'',0,NULL),(623,0,NULL,'',0,NULL),(624,0,NULL,'',0,NULL),(625,0,NULL,'',0,NULL),(626,0,NULL,'',0,NULL),(627,0,NULL,'',0,NULL),(628,0,NULL,'',0,NULL),(629,0,NULL,'',0,NULL),(630,0,NULL,'',0,NULL),(631,0,NULL,'',0,NULL),(632,0,NULL,'',0,NULL),(633,0,NULL,'',0,NULL),(634,0,NULL,'',0,NULL),(635,0,NULL,'',0,NULL),(636,0,NULL,'',0,NULL),(637,0,NULL,'',0,NULL),(638,0,NULL,'',0,NULL),(639,0,NULL,'',0,NULL),(640,0,NULL,'',0,NULL),(641,0,NULL,'',0,NULL),(642,0,NULL,'',0,NULL),(643,0,NULL,'',0,NULL),(644,0,NULL,'',0,NULL),(645,0,NULL,'',0,NULL),(646,0,NULL,'',0,NULL),(647,0,NULL,'',0,NULL),(648,0,NULL,'',0,NULL),(649,0,NULL,'',0,NULL),(650,0,NULL,'',0,NULL),(651,0,NULL,'',0,NULL),(652,0,NULL,'',0,NULL),(653,0,NULL,'',0,NULL),(654,0,NULL,'',0,NULL),(655,0,NULL,'',0,NULL),(656,0,NULL,'',0,NULL),(657,0,NULL,'',0,NULL),(658,0,NULL,'',0,NULL),(659,0,NULL,'',0,NULL),(660,0,NULL,'',0,NULL),(661,0,NULL,'',0,NULL),(662,0,NULL,'',0,NULL),(663,0,NULL,'',0,NULL),(664,0,NULL,'',0,NULL),(665,0,NULL,'',0,NULL),(666,0,NULL,'',0,NULL),(667,0,NULL,'',0,NULL),(668,0,NULL,'',0,NULL),(669,0,NULL,'',0,NULL),(670,0,NULL,'',0,NULL),(671,0,NULL,'',0,NULL),(672,0,NULL,'',0,NULL),(673,0,NULL,'',0,NULL),(674,0,NULL,'',0,NULL),(675,0,NULL,'',0,NULL),(676,0,NULL,'',0,NULL),(677,0,NULL,'',0,NULL),(678,0,NULL,'',0,NULL),(679,0,NULL,'',0,NULL),(680,0,NULL,'',0,NULL),(681,0,NULL,'',0,NULL),(682,0,NULL,'',0,NULL),(683,0,NULL,'',0,NULL),(684,0,NULL,'',0,NULL),(685,0,NULL,'',0,NULL),(686,0,NULL,'',0,NULL),(687,0,NULL,'',0,NULL),(688,0,NULL,'',0,NULL),(689,0,NULL,'',0,NULL),(690,0,NULL,'',0,NULL),(691,0,NULL,'',0,NULL),(692,0,NULL,'',0,NULL),(693,0,NULL,'',0,NULL),(694,0,NULL,'',0,NULL),(695,0,NULL,'',0,NULL),(696,0,NULL,'',0,NULL),(697,0,NULL,'',0,NULL),(698,0,NULL,'',0,NULL),(699,0,NULL,'',0,NULL),(700,0,NULL,'',0,NULL),(701,0,NULL,'',0,NULL),(702,0,NULL,'',0,NULL),(703,0,NULL,'',0,NULL),(704,0,NULL,'',0,NULL),(705,0,NULL,'',0,NULL),(706,0,NULL,'',0,NULL),(707,0,NULL,'',0,NULL),(708,0,NULL,'',0,NULL),(709,0,NULL,'',0,NULL),(710,0,NULL,'',0,NULL),(711,0,NULL,'',0,NULL),(712,0,NULL,'',0,NULL),(713,0,NULL,'',0,NULL),(714,0,NULL,'',0,NULL),(715,0,NULL,'',0,NULL),(716,0,NULL,'',0,NULL),(717,0,NULL,'',0,NULL),(718,0,NULL,'',0,NULL),(719,0,NULL,'',0,NULL),(720,0,NULL,'',0,NULL),(721,0,NULL,'',0,NULL),(722,0,NULL,'',0,NULL),(723,0,NULL,'',0,NULL),(724,0,NULL,'',0,NULL),(725,0,NULL,'',0,NULL),(726,0,NULL,'',0,NULL),(727,0,NULL,'',0,NULL),(728,0,NULL,'',0,NULL),(729,0,NULL,'',0,NULL),(730,0,NULL,'',0,NULL),(731,0,NULL,'',0,NULL),(732,0,NULL,'',0,NULL),(733,0,NULL,'',0,NULL),(734,0,NULL,'',0,NULL),(735,0,NULL,'',0,NULL),(736,0,NULL,'',0,NULL),(737,0,NULL,'',0,NULL),(738,0,NULL,'',0,NULL),(739,0,NULL,'',0,NULL),(740,0,NULL,'',0,NULL),(741,0,NULL,'',0,NULL),(742,0,NULL,'',0,NULL),(743,0,NULL,'',0,NULL),(744,0,NULL,'',0,NULL),(745,0,NULL,'',0,NULL),(746,0,NULL,'',0,NULL),(747,0,NULL,'',0,NULL),(748,0,NULL,'',0,NULL),(749,0,NULL,'',0,NULL),(750,0,NULL,'',0,NULL),(751,0,NULL,'',0,NULL),(752,0,NULL,'',0,NULL),(753,0,NULL,'',0,NULL),(754,0,NULL,'',0,NULL),(755,0,NULL,'',0,NULL),(756,0,NULL,'',0,NULL),(757,0,NULL,'',0,NULL),(758,0,NULL,'',0,NULL),(759,0,NULL,'',0,NULL),(760,0,NULL,'',0,NULL),(761,0,NULL,'',0,NULL),(762,0,NULL,'',0,NULL),(763,0,NULL,'',0,NULL),(764,0,NULL,'',0,NULL),(765,0,NULL,'',0,NULL),(766,0,NULL,'',0,NULL),(767,0,NULL,'',0,NULL),(768,0,NULL,'',0,NULL),(769,0,NULL,'',0,NULL),(770,0,NULL,'',0,NULL),(771,0,NULL,'',0,NULL),(772,0,NULL,'',0,NULL),(773,0,NULL,'',0,NULL),(774,0,NULL,'',0,NULL),(775,0,NULL,'',0,NULL),(776,0,NULL,'',0,NULL),(777,0,NULL,'',0,NULL),(778,0,NULL,'',0,NULL),(779,0,NULL,'',0,NULL),(780,0,NULL,'',0,NULL),(781,0,NULL,'',0,NULL),(782,0,NULL,'',0,NULL),(783,0,NULL,'',0,NULL),(784,0,NULL,'',0,NULL),(785,0,NULL,'',0,NULL),(786,0,NULL,'',0,NULL),(787,0,NULL,'',0,NULL),(788,0,NULL,'',0,NULL),(789,0,NULL,'',0,NULL),(790,0,NULL,'',0,NULL),(791,0,NULL,'',0,NULL),(792,0,NULL,'',0,NULL),(793,0,NULL,'',0,NULL),(794,0,NULL,'',0,NULL),(795,0,NULL,'',0,NULL),(796,0,NULL,'',0,NULL),(797,0,NULL,'',0,NULL),(798,0,NULL,'',0,NULL),(799,0,NULL,'',0,NULL),(800,0,NULL,'',0,NULL),(801,0,NULL,'',0,NULL),(802,0,NULL,'',0,NULL),(803,0,NULL,'',0,NULL),(804,0,NULL,'',0,NULL),(805,0,NULL,'',0,NULL),(806,0,NULL,'',0,NULL),(807,0,NULL,'',0,NULL),(808,0,NULL,'',0,NULL),(809,0,NULL,'',0,NULL),(810,0,NULL,'',0,NULL),(811,0,NULL,'',0,NULL),(812,0,NULL,'',0,NULL),(813,0,NULL,'',0,NULL),(814,0,NULL,'',0,NULL),(815,0,NULL,'',0,NULL),(816,0,NULL,'',0,NULL),(817,0,NULL,'',0,NULL),(818,0,NULL,'',0,NULL),(819,0,NULL,'',0,NULL),(820,0,NULL,'',0,NULL),(821,0,NULL,'',0,NULL),(822,0,NULL,'',0,NULL),(823,0,NULL,'',0,NULL),(824,0,NULL,'',0,NULL),(825,0,NULL,'',0,NULL),(826,0,NULL,'',0,NULL),(827,0,NULL,'',0,NULL),(828,0,NULL,'',0,NULL),(829,0,NULL,'',0,NULL),(830,0,NULL,'',0,NULL),(831,0,NULL,'',0,NULL),(832,0,NULL,'',0,NULL),(833,0,NULL,'',0,NULL),(834,0,NULL,'',0,NULL),(835,0,NULL,'',0,NULL),(836,0,NULL,'',0,NULL),(837,0,NULL,'',0,NULL),(838,0,NULL,'',0,NULL),(839,0,NULL,'',0,NULL),(840,0,NULL,'',0,NULL),(841,0,NULL,'',0,NULL),(842,0,NULL,'',0,NULL),(843,0,NULL,'',0,NULL),(844,0,NULL,'',0,NULL),(845,0,NULL,'',0,NULL),(846,0,NULL,'',0,NULL),(847,0,NULL,'',0,NULL),(848,0,NULL,'',0,NULL),(849,0,NULL,'',0,NULL),(850,0,NULL,'',0,NULL),(851,0,NULL,'',0,NULL),(852,0,NULL,'',0,NULL),(853,0,NULL,'',0,NULL),(854,0,NULL,'',0,NULL),(855,0,NULL,'',0,NULL),(856,0,NULL,'',0,NULL),(857,0,NULL,'',0,NULL),(858,0,NULL,'',0,NULL),(859,0,NULL,'',0,NULL),(860,0,NULL,'',0,NULL),(861,0,NULL,'',0,NULL),(862,0,NULL,'',0,NULL),(863,0,NULL,'',0,NULL),(864,0,NULL,'',0,NULL),(865,0,NULL,'',0,NULL),(866,0,NULL,'',0,NULL),(867,0,NULL,'',0,NULL),(868,0,NULL,'',0,NULL),(869,0,NULL,'',0,NULL),(870,0,NULL,'',0,NULL),(871,0,NULL,'',0,NULL),(872,0,NULL,'',0,NULL),(873,0,NULL,'',0,NULL),(874,0,NULL,'',0,NULL),(875,0,NULL,'',0,NULL),(876,0,NULL,'',0,NULL),(877,0,NULL,'',0,NULL),(878,0,NULL,'',0,NULL),(879,0,NULL,'',0,NULL),(880,0,NULL,'',0,NULL),(881,0,NULL,'',0,NULL),(882,0,NULL,'',0,NULL),(883,0,NULL,'',0,NULL),(884,0,NULL,'',0,NULL),(885,0,NULL,'',0,NULL),(886,0,NULL,'',0,NULL),(887,0,NULL,'',0,NULL),(888,0,NULL,'',0,NULL),(889,0,NULL,'',0,NULL),(890,0,NULL,'',0,NULL),(891,0,NULL,'',0,NULL),(892,0,NULL,'',0,NULL),(893,0,NULL,'',0,NULL),(894,0,NULL,'',0,NULL),(895,0,NULL,'',0,NULL),(896,0,NULL,'',0,NULL),(897,0,NULL,'',0,NULL),(898,0,NULL,'',0,NULL),(899,0,NULL,'',0,NULL),(900,0,NULL,'',0,NULL),(901,0,NULL,'',0,NULL),(902,0,NULL,'',0,NULL),(903,0,NULL,'',0,NULL),(904,0,NULL,'',0,NULL),(905,0,NULL,'',0,NULL),(906,0,NULL,'',0,NULL),(907,1798697501,3365947215640206756,'',0,NULL),(908,0,NULL,'',0,NULL),(909,0,NULL,'',0,NULL),(910,0,NULL,'',0,NULL),(911,0,NULL,'',0,NULL),(912,0,NULL,'',0,NULL),(913,0,NULL,'',0,NULL),(914,0,NULL,'',0,NULL),(915,0,NULL,'',0,NULL),(916,0,NULL,'',0,NULL),(917,0,NULL,'',0,NULL),(918,0,NULL,'',0,NULL),(919,0,NULL,'',0,NULL),(920,0,NULL,'',0,NULL),(921,0,NULL,'',0,NULL),(922,0,NULL,'',0,NULL),(923,0,NULL,'',0,NULL),(924,0,NULL,'',0,NULL),(925,0,NULL,'',0,NULL),(926,0,NULL,'',0,NULL),(927,0,NULL,'',0,NULL),(928,0,NULL,'',0,NULL),(929,0,NULL,'',0,NULL),(930,0,NULL,'',0,NULL),(931,0,NULL,'',0,NULL),(932,0,NULL,'',0,NULL),(933,0,NULL,'',0,NULL),(934,0,NULL,'',0,NULL),(935,0,NULL,'',0,NULL),(936,0,NULL,'',0,NULL),(937,0,NULL,'',0,NULL),(938,0,NULL,'',0,NULL),(939,0,NULL,'',0,NULL),(940,0,NULL,'',0,NULL),(941,0,NULL,'',0,NULL),(942,0,NULL,'',0,NULL),(943,0,NULL,'',0,NULL),(944,0,NULL,'',0,NULL),(945,0,NULL,'',0,NULL),(946,0,NULL,'',0,NULL),(947,0,NULL,'',0,NULL),(948,0,NULL,'',0,NULL),(949,0,NULL,'',0,NULL),(950,0,NULL,'',0,NULL),(951,0,NULL,'',0,NULL),(952,0,NULL,'',0,NULL),(953,0,NULL,'',0,NULL),(954,0,NULL,'',0,NULL),(955,0,NULL,'',0,NULL),(956,0,NULL,'',0,NULL),(957,0,NULL,'',0,NULL),(958,0,NULL,'',0,NULL),(959,0,NULL,'',0,NULL),(960,0,NULL,'',0,NULL),(961,0,NULL,'',0,NULL),(962,0,NULL,'',0,NULL),(963,0,NULL,'',0,NULL),(964,0,NULL,'',0,NULL),(965,0,NULL,'',0,NULL),(966,0,NULL,'',0,NULL),(967,0,NULL,'',0,NULL),(968,0,NULL,'',0,NULL),(969,0,NULL,'',0,NULL),(970,0,NULL,'',0,NULL),(971,0,NULL,'',0,NULL),(972,0,NULL,'',0,NULL),(973,0,NULL,'',0,NULL),(974,0,NULL,'',0,NULL),(975,0,NULL,'',0,NULL),(976,0,NULL,'',0,NULL),(977,0,NULL,'',0,NULL),(978,0,NULL,'',0,NULL),(979,0,NULL,'',0,NULL),(980,0,NULL,'',0,NULL),(981,0,NULL,'',0,NULL),(982,0,NULL,'',0,NULL),(983,0,NULL,'',0,NULL),(984,0,NULL,'',0,NULL),(985,0,NULL,'',0,NULL),(986,0,NULL,'',0,NULL),(987,0,NULL,'',0,NULL),(988,0,NULL,'',0,NULL),(989,0,NULL,'',0,NULL),(990,0,NULL,'',0,NULL),(991,0,NULL,'',0,NULL),(992,0,NULL,'',0,NULL),(993,0,NULL,'',0,NULL),(994,0,NULL,'',0,NULL),(995,0,NULL,'',0,NULL),(996,0,NULL,'',0,NULL),(997,0,NULL,'',0,NULL),(998,0,NULL,'',0,NULL),(999,0,NULL,'',0,NULL),(1000,0,NULL,'',0,NULL),(1001,0,NULL,'',0,NULL),(1002,0,NULL,'',0,NULL),(1003,0,NULL,'',0,NULL),(1004,0,NULL,'',0,NULL),(1005,0,NULL,'',0,NULL),(1006,0,NULL,'',0,NULL),(1007,0,NULL,'',0,NULL),(1008,0,NULL,'',0,NULL),(1009,0,NULL,'',0,NULL),(1010,0,NULL,'',0,NULL),(1011,0,NULL,'',0,NULL),(1012,0,NULL,'',0,NULL),(1013,0,NULL,'',0,NULL),(1014,0,NULL,'',0,NULL),(1015,0,NULL,'',0,NULL),(1016,0,NULL,'',0,NULL),(1017,0,NULL,'',0,NULL),(1018,0,NULL,'',0,NULL),(1019,0,NULL,'',0,NULL),(1020,0,NULL,'',0,NULL),(1021,0,NULL,'',0,NULL),(1022,0,NULL,'',0,NULL),(1023,0,NULL,'',0,NULL);
/*!40000 ALTER TABLE `id_worker` ENABLE KEYS */;
UNLOCK TABLES;
DROP TABLE IF EXISTS `posts`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `posts` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=18446744073709551615 DEFAULT CHARSET=utf8mb3;
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `posts` WRITE;
/*!40000 ALTER TABLE `posts` DISABLE KEYS */;
INSERT INTO `posts` VALUES (1),(2);
/*!40000 ALTER TABLE `posts` ENABLE KEYS */;
UNLOCK TABLES;
/*!50001 DROP VIEW IF EXISTS `id_alloc_status`*/;
/*!50001 SET @saved_cs_client          = @@character_set_client */;
/*!50001 SET @saved_cs_results         = @@character_set_results */;
/*!50001 SET @saved_col_connection     = @@collation_connection */;
/*!50001 SET character_set_client      = utf8mb4 */;
/*!50001 SET character_set_results     = utf8mb4 */;
/*!50001 SET collation_connection      = utf8mb4_0900_ai_ci */;
/*!50001 CREATE ALGORITHM=UNDEFINED */
/*!50013 DEFINER=`root`@`%` SQL SECURITY INVOKER */
/*!50001 VIEW `id_alloc_status` AS select `counted`.`biz_tag` AS `biz_tag`,`counted`.`max_id` AS `max_id`,`counted`.`step` AS `step`,`counted`.`largest_segment` AS `largest_segment`,`counted`.`effective_fallback` AS `effective_fallback`,`counted`.`why_none` AS `why_none`,cast(`counted`.`remaining` as signed) AS `numbers_left`,if((`counted`.`remaining` = 0),1e0,((greatest(0,(`counted`.`numbers` - `counted`.`remaining`)) * 1e0) / `counted`.`numbers`)) AS `used` from (select `ranged`.`biz_tag` AS `biz_tag`,`ranged`.`max_id` AS `max_id`,`ranged`.`step` AS `step`,`ranged`.`increment_by` AS `increment_by`,`ranged`.`high_water` AS `high_water`,`ranged`.`why_none` AS `why_none`,`ranged`.`largest_segment` AS `largest_segment`,`ranged`.`effective_fallback` AS `effective_fallback`,`ranged`.`first` AS `first`,`ranged`.`last` AS `last`,if(((`ranged`.`high_water` <=> `ranged`.`max_id`) or (sign((`ranged`.`last` - `ranged`.`max_id`)) = -(sign(`ranged`.`increment_by`)))),0,least(((((`ranged`.`last` - `ranged`.`max_id`) - ((`ranged`.`last` - `ranged`.`max_id`) % `ranged`.`increment_by`)) / `ranged`.`increment_by`) + 1),9223372036854775807)) AS `remaining`,least(((((`ranged`.`last` - `ranged`.`first`) - ((`ranged`.`last` - `ranged`.`first`) % `ranged`.`increment_by`)) / `ranged`.`increment_by`) + 1),9223372036854775807) AS `numbers` from (select `explained`.`biz_tag` AS `biz_tag`,`explained`.`max_id` AS `max_id`,`explained`.`step` AS `step`,`explained`.`increment_by` AS `increment_by`,`explained`.`high_water` AS `high_water`,`explained`.`why_none` AS `why_none`,greatest(`explained`.`step`,`explained`.`max_step`) AS `largest_segment`,if((`explained`.`why_none` is null),`explained`.`fallback`,'none') AS `effective_fallback`,cast(if((`explained`.`increment_by` > 0),coalesce(`explained`.`min_value`,least(1,`explained`.`max_id`)),coalesce(`explained`.`max_value`,greatest(-(1),`explained`.`max_id`))) as decimal(20,0)) AS `first`,cast(if((`explained`.`increment_by` < 0),coalesce(`explained`.`min_value`,-(9223372036854775808)),least(coalesce(`explained`.`max_value`,9223372036854775807),if(((0 <> `explained`.`had_fallback`) or (`explained`.`why_none` is null)),4503599627370495,9223372036854775807))) as decimal(20,0)) AS `last` from (select `id_alloc`.`biz_tag` AS `biz_tag`,`id_alloc`.`max_id` AS `max_id`,`id_alloc`.`step` AS `step`,`id_alloc`.`max_step` AS `max_step`,`id_alloc`.`increment_by` AS `increment_by`,`id_alloc`.`min_value` AS `min_value`,`id_alloc`.`max_value` AS `max_value`,`id_alloc`.`cycle` AS `cycle`,`id_alloc`.`fallback` AS `fallback`,`id_alloc`.`failover_gap` AS `failover_gap`,`id_alloc`.`description` AS `description`,`id_alloc`.`update_time` AS `update_time`,`id_alloc`.`high_water` AS `high_water`,`id_alloc`.`generation` AS `generation`,`id_alloc`.`had_fallback` AS `had_fallback`,(case when (`id_alloc`.`fallback` = 'none') then 'it is switched off' when `id_alloc`.`cycle` then 'the sequence cycles' when (`id_alloc`.`increment_by` <> 1) then 'increment_by is not 1' when (`id_alloc`.`max_value` is not null) then 'max_value is set' end) AS `why_none` from `id_alloc`) `explained`) `ranged`) `counted` */;
/*!50001 SET character_set_client      = @saved_cs_client */;
/*!50001 SET character_set_results     = @saved_cs_results */;
/*!50001 SET collation_connection      = @saved_col_connection */;
/*!40103 SET TIME_ZONE=@OLD_TIME_ZONE */;

/*!40101 SET SQL_MODE=@OLD_SQL_MODE */;
/*!40014 SET FOREIGN_KEY_CHECKS=@OLD_FOREIGN_KEY_CHECKS */;
/*!40014 SET UNIQUE_CHECKS=@OLD_UNIQUE_CHECKS */;
/*!40101 SET CHARACTER_SET_CLIENT=@OLD_CHARACTER_SET_CLIENT */;
/*!40101 SET CHARACTER_SET_RESULTS=@OLD_CHARACTER_SET_RESULTS */;
/*!40101 SET COLLATION_CONNECTION=@OLD_COLLATION_CONNECTION */;
/*!40111 SET SQL_NOTES=@OLD_SQL_NOTES */;

