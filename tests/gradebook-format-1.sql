-- A gradebook with records of format 1. Every release must open it; never regenerate it.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('e43177bfe90b');
CREATE TABLE assignment (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	duedate DATETIME, 
	course_id VARCHAR(128) NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (name), 
	FOREIGN KEY(course_id) REFERENCES course (id)
);
INSERT INTO "assignment" VALUES('bc1875ee209447bbb3dde9752b06e99a','01_least_squares',NULL,'regression');
CREATE TABLE autograder_record (
	submission_id VARCHAR(32) NOT NULL, 
	record JSON NOT NULL, 
	PRIMARY KEY (submission_id)
);
INSERT INTO "autograder_record" VALUES('e08580c0e05a4f22ae390463da30cc18','{"format": 1, "report": {"schema": 1, "path": "ann.ipynb", "lesson": "01_least_squares", "status": "graded", "score": 8.0, "max_score": 10.0, "notes": [], "exercises": [{"name": "add_bias", "status": "passed", "score": 1.0, "max_score": 1.0, "mistakes": [], "message": ""}, {"name": "predict", "status": "passed", "score": 1.0, "max_score": 1.0, "mistakes": [], "message": ""}, {"name": "squared_error", "status": "passed", "score": 2.0, "max_score": 2.0, "mistakes": [], "message": ""}, {"name": "squared_error_gradient", "status": "passed", "score": 2.0, "max_score": 2.0, "mistakes": [], "message": ""}, {"name": "normal_equation", "status": "wrong", "score": 2.0, "max_score": 4.0, "mistakes": ["returns-predictions"], "message": "These are the fitted values Xw. Return the weights themselves.\n\nFor example (two points):\n  X = [[1, 0.42],\n       [1, -2.56]]\n  y = [1.19, 18.8]\n  expected: [3.671946, -5.909396]\n  returned: [1.19, 18.8]"}]}, "origin": {"name": "", "lms_id": "", "flagged_late": false, "notes": []}, "texts": {"add_bias": "def add_bias(X):\n    \"\"\"Put a column of ones in front of the raw features.\n\n    X: (N,) for one feature, or (N, F) for F features; may hold integers.\n    Returns a new array of floats, (N, 2) or (N, F + 1), with the ones first.\n\n    >>> add_bias(np.array([1, 2, 3])).tolist()\n    [[1.0, 1.0], [1.0, 2.0], [1.0, 3.0]]\n    >>> add_bias(np.array([[4, 5], [6, 7]])).tolist()\n    [[1.0, 4.0, 5.0], [1.0, 6.0, 7.0]]\n    \"\"\"\n    return np.column_stack([np.ones(len(X)), X])", "predict": "def predict(X, w):\n    \"\"\"The linear model''s prediction for every row of X.\n\n    X: (N, D) design matrix, which already has its column of ones.\n    w: (D,) weights, intercept first. Either array may hold integers.\n    Returns an (N,) array.\n\n    >>> X = np.array([[1, 1], [1, 2], [1, 3]])\n    >>> predict(X, np.array([2.0, 1.0])).tolist()\n    [3.0, 4.0, 5.0]\n    \"\"\"\n    return X @ w", "squared_error": "def squared_error(X, y, w):\n    \"\"\"The sum of the squared residuals: not their mean, and not halved.\n\n    X: (N, D) design matrix.  y: (N,) targets.  w: (D,) weights.\n    Any of them may hold integers.\n    Returns one number.\n\n    >>> X, y = np.array([[1, 1], [1, 2], [1, 3]]), np.array([2, 1, 6])\n    >>> float(squared_error(X, y, np.array([2.0, 1.0])))\n    11.0\n    \"\"\"\n    residuals = y - predict(X, w)\n    return np.sum(residuals**2)", "squared_error_gradient": "def squared_error_gradient(X, y, w):\n    \"\"\"The gradient of the sum of squared residuals with respect to w.\n\n    X: (N, D) design matrix.  y: (N,) targets.  w: (D,) weights.\n    Any of them may hold integers.\n    Returns a (D,) array of partial derivatives, in the order of the weights.\n\n    >>> X, y = np.array([[1, 1], [1, 2], [1, 3]]), np.array([2, 1, 6])\n    >>> squared_error_gradient(X, y, np.array([2.0, 1.0])).tolist()\n    [6.0, 8.0]\n    \"\"\"\n    residuals = y - predict(X, w)\n    return -2 * X.T @ residuals", "normal_equation": "def normal_equation(X, y):\n    \"\"\"The weights with the least squared error.\n\n    X: (N, D) design matrix of full column rank, which already has its ones.\n    y: (N,) targets. Either array may hold integers.\n    Returns a (D,) array, intercept first.\n\n    >>> X, y = np.array([[1, 1], [1, 2], [1, 3]]), np.array([2, 1, 6])\n    >>> normal_equation(X, y).round(6).tolist()\n    [-1.0, 2.0]\n    \"\"\"\n    return X @ np.linalg.pinv(X) @ y", "q_ones": "My answer to q_ones.", "q_valley": "My answer to q_valley.", "q_truth": "My answer to q_truth.", "q_unique": "My answer to q_unique."}, "attention": [], "withdrawn": []}');
CREATE TABLE base_cell (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	notebook_id VARCHAR(32) NOT NULL, 
	type VARCHAR(50), 
	PRIMARY KEY (id), 
	UNIQUE (name, notebook_id, type), 
	FOREIGN KEY(notebook_id) REFERENCES notebook (id)
);
INSERT INTO "base_cell" VALUES('e4bdd573f2a0444ebb8f5a2f6ce585fa','add_bias','15c82c4c0f3d48ae8f3a0c89f1985cec','SolutionCell');
INSERT INTO "base_cell" VALUES('c96365a3f7e745ee927b8dce25666165','check_add_bias','15c82c4c0f3d48ae8f3a0c89f1985cec','GradeCell');
INSERT INTO "base_cell" VALUES('42f12c5b88a74e148944404f2e4cbbc1','predict','15c82c4c0f3d48ae8f3a0c89f1985cec','SolutionCell');
INSERT INTO "base_cell" VALUES('0e1e20c820a3472899477b9001a6d50b','check_predict','15c82c4c0f3d48ae8f3a0c89f1985cec','GradeCell');
INSERT INTO "base_cell" VALUES('abe664e89ec8423bbf88ab4a5d79c594','q_ones','15c82c4c0f3d48ae8f3a0c89f1985cec','GradeCell');
INSERT INTO "base_cell" VALUES('e0c20f62e16e41f6a2333937c09ece92','q_ones','15c82c4c0f3d48ae8f3a0c89f1985cec','SolutionCell');
INSERT INTO "base_cell" VALUES('ac1b921b6cdc4163b409e265989cedad','squared_error','15c82c4c0f3d48ae8f3a0c89f1985cec','SolutionCell');
INSERT INTO "base_cell" VALUES('1a6215b37a2d4b68979b28d00babdc1f','check_squared_error','15c82c4c0f3d48ae8f3a0c89f1985cec','GradeCell');
INSERT INTO "base_cell" VALUES('a4ec9667aaad46aea11c44cc1c60fb24','q_valley','15c82c4c0f3d48ae8f3a0c89f1985cec','GradeCell');
INSERT INTO "base_cell" VALUES('5a22f828b2bd4016872c43578d0081ec','q_valley','15c82c4c0f3d48ae8f3a0c89f1985cec','SolutionCell');
INSERT INTO "base_cell" VALUES('edf4e7d44f054436be8d03f9cef649f0','squared_error_gradient','15c82c4c0f3d48ae8f3a0c89f1985cec','SolutionCell');
INSERT INTO "base_cell" VALUES('b86ada078dd642aa81daa6584d2b0122','check_squared_error_gradient','15c82c4c0f3d48ae8f3a0c89f1985cec','GradeCell');
INSERT INTO "base_cell" VALUES('0d7f680b8e0e4159b501cb9169d884fc','normal_equation','15c82c4c0f3d48ae8f3a0c89f1985cec','SolutionCell');
INSERT INTO "base_cell" VALUES('a0e4b82208cc4a11b6663d49212d3512','check_normal_equation','15c82c4c0f3d48ae8f3a0c89f1985cec','GradeCell');
INSERT INTO "base_cell" VALUES('2c39236d09474ab489a3d0c99cda4a32','q_truth','15c82c4c0f3d48ae8f3a0c89f1985cec','GradeCell');
INSERT INTO "base_cell" VALUES('9290e30b3a284f889f13debf90b37059','q_truth','15c82c4c0f3d48ae8f3a0c89f1985cec','SolutionCell');
INSERT INTO "base_cell" VALUES('ec349ee2fcf442e1bb1224fc0ce70447','q_unique','15c82c4c0f3d48ae8f3a0c89f1985cec','GradeCell');
INSERT INTO "base_cell" VALUES('2ec54e83937c41e9aeefecbcb69ba2fc','q_unique','15c82c4c0f3d48ae8f3a0c89f1985cec','SolutionCell');
CREATE TABLE comment (
	id VARCHAR(32) NOT NULL, 
	notebook_id VARCHAR(32), 
	cell_id VARCHAR(32), 
	auto_comment TEXT, 
	manual_comment TEXT, 
	PRIMARY KEY (id), 
	UNIQUE (cell_id, notebook_id), 
	FOREIGN KEY(notebook_id) REFERENCES submitted_notebook (id), 
	FOREIGN KEY(cell_id) REFERENCES base_cell (id)
);
INSERT INTO "comment" VALUES('244311190d324a0598e077995c01f387','34e16c09c2d24acabc517f411effb743','e4bdd573f2a0444ebb8f5a2f6ce585fa',NULL,NULL);
INSERT INTO "comment" VALUES('15606e250d6745fca09d3d679ad352a8','34e16c09c2d24acabc517f411effb743','42f12c5b88a74e148944404f2e4cbbc1',NULL,NULL);
INSERT INTO "comment" VALUES('330a31b6772043f5ba1cd32515012ca2','34e16c09c2d24acabc517f411effb743','e0c20f62e16e41f6a2333937c09ece92',NULL,'Nearly');
INSERT INTO "comment" VALUES('e95f84e1f49c4d59a17968de0a4b51dd','34e16c09c2d24acabc517f411effb743','ac1b921b6cdc4163b409e265989cedad',NULL,NULL);
INSERT INTO "comment" VALUES('062da3bb0f0d481f9b304831e7db353c','34e16c09c2d24acabc517f411effb743','5a22f828b2bd4016872c43578d0081ec',NULL,NULL);
INSERT INTO "comment" VALUES('f180e3b200a44a07b9a00f63d8bd59fc','34e16c09c2d24acabc517f411effb743','edf4e7d44f054436be8d03f9cef649f0',NULL,NULL);
INSERT INTO "comment" VALUES('c53c24dee6e348a8a115f50b2d877554','34e16c09c2d24acabc517f411effb743','0d7f680b8e0e4159b501cb9169d884fc','These are the fitted values Xw. Return the weights themselves.

For example (two points):
  X = [[1, 0.42],
       [1, -2.56]]
  y = [1.19, 18.8]
  expected: [3.671946, -5.909396]
  returned: [1.19, 18.8]',NULL);
INSERT INTO "comment" VALUES('57df03896b7b4749a1fd09a3d852d5a2','34e16c09c2d24acabc517f411effb743','9290e30b3a284f889f13debf90b37059',NULL,NULL);
INSERT INTO "comment" VALUES('8f9ea688831d4dbebeb21149be46aae3','34e16c09c2d24acabc517f411effb743','2ec54e83937c41e9aeefecbcb69ba2fc',NULL,NULL);
CREATE TABLE course (
	id VARCHAR(128) NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (id)
);
INSERT INTO "course" VALUES('regression');
CREATE TABLE grade (
	id VARCHAR(32) NOT NULL, 
	notebook_id VARCHAR(32), 
	cell_id VARCHAR(32), 
	auto_score FLOAT, 
	manual_score FLOAT, 
	extra_credit FLOAT, 
	needs_manual_grade BOOLEAN NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (cell_id, notebook_id), 
	FOREIGN KEY(notebook_id) REFERENCES submitted_notebook (id), 
	FOREIGN KEY(cell_id) REFERENCES base_cell (id)
);
INSERT INTO "grade" VALUES('8bf82f4976564ddaa9281ed62e635dc7','34e16c09c2d24acabc517f411effb743','c96365a3f7e745ee927b8dce25666165',1.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('2d4c3992248b429d900c270d331af6d8','34e16c09c2d24acabc517f411effb743','0e1e20c820a3472899477b9001a6d50b',1.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('3cb016ec072745ab989eaf3fc82e06ab','34e16c09c2d24acabc517f411effb743','abe664e89ec8423bbf88ab4a5d79c594',NULL,1.5,NULL,0);
INSERT INTO "grade" VALUES('c68402de9d314147ad5375020e78c6a8','34e16c09c2d24acabc517f411effb743','1a6215b37a2d4b68979b28d00babdc1f',2.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('c2777377fa784deb98a3b030735fc546','34e16c09c2d24acabc517f411effb743','a4ec9667aaad46aea11c44cc1c60fb24',NULL,NULL,NULL,1);
INSERT INTO "grade" VALUES('151cb724da5d49a19b1fd2fffd921347','34e16c09c2d24acabc517f411effb743','b86ada078dd642aa81daa6584d2b0122',2.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('4f3a5ff3f0a64a71b3b5c1a9049cdbcd','34e16c09c2d24acabc517f411effb743','a0e4b82208cc4a11b6663d49212d3512',2.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('585aba4255854d28a0e4404927258826','34e16c09c2d24acabc517f411effb743','2c39236d09474ab489a3d0c99cda4a32',NULL,NULL,NULL,1);
INSERT INTO "grade" VALUES('a4f22321132a4bb8bfe7670ead5db579','34e16c09c2d24acabc517f411effb743','ec349ee2fcf442e1bb1224fc0ce70447',NULL,NULL,NULL,1);
CREATE TABLE grade_cells (
	id VARCHAR(32) NOT NULL, 
	max_score FLOAT NOT NULL, 
	cell_type VARCHAR(8) NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES base_cell (id)
);
INSERT INTO "grade_cells" VALUES('c96365a3f7e745ee927b8dce25666165',1.0,'code');
INSERT INTO "grade_cells" VALUES('0e1e20c820a3472899477b9001a6d50b',1.0,'code');
INSERT INTO "grade_cells" VALUES('abe664e89ec8423bbf88ab4a5d79c594',2.0,'markdown');
INSERT INTO "grade_cells" VALUES('1a6215b37a2d4b68979b28d00babdc1f',2.0,'code');
INSERT INTO "grade_cells" VALUES('a4ec9667aaad46aea11c44cc1c60fb24',2.0,'markdown');
INSERT INTO "grade_cells" VALUES('b86ada078dd642aa81daa6584d2b0122',2.0,'code');
INSERT INTO "grade_cells" VALUES('a0e4b82208cc4a11b6663d49212d3512',4.0,'code');
INSERT INTO "grade_cells" VALUES('2c39236d09474ab489a3d0c99cda4a32',2.0,'markdown');
INSERT INTO "grade_cells" VALUES('ec349ee2fcf442e1bb1224fc0ce70447',2.0,'markdown');
CREATE TABLE notebook (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	assignment_id VARCHAR(32), 
	kernelspec VARCHAR(1024), 
	PRIMARY KEY (id), 
	UNIQUE (name, assignment_id), 
	FOREIGN KEY(assignment_id) REFERENCES assignment (id)
);
INSERT INTO "notebook" VALUES('15c82c4c0f3d48ae8f3a0c89f1985cec','01_least_squares','bc1875ee209447bbb3dde9752b06e99a','{"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}');
CREATE TABLE solution_cells (
	id VARCHAR(32) NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES base_cell (id)
);
INSERT INTO "solution_cells" VALUES('e4bdd573f2a0444ebb8f5a2f6ce585fa');
INSERT INTO "solution_cells" VALUES('42f12c5b88a74e148944404f2e4cbbc1');
INSERT INTO "solution_cells" VALUES('e0c20f62e16e41f6a2333937c09ece92');
INSERT INTO "solution_cells" VALUES('ac1b921b6cdc4163b409e265989cedad');
INSERT INTO "solution_cells" VALUES('5a22f828b2bd4016872c43578d0081ec');
INSERT INTO "solution_cells" VALUES('edf4e7d44f054436be8d03f9cef649f0');
INSERT INTO "solution_cells" VALUES('0d7f680b8e0e4159b501cb9169d884fc');
INSERT INTO "solution_cells" VALUES('9290e30b3a284f889f13debf90b37059');
INSERT INTO "solution_cells" VALUES('2ec54e83937c41e9aeefecbcb69ba2fc');
CREATE TABLE source_cell (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	cell_type VARCHAR(8) NOT NULL, 
	locked BOOLEAN NOT NULL, 
	source TEXT, 
	checksum VARCHAR(128), 
	notebook_id VARCHAR(32), 
	PRIMARY KEY (id), 
	UNIQUE (name, notebook_id), 
	FOREIGN KEY(notebook_id) REFERENCES notebook (id)
);
CREATE TABLE student (
	id VARCHAR(128) NOT NULL, 
	first_name VARCHAR(128), 
	last_name VARCHAR(128), 
	email VARCHAR(128), 
	lms_user_id VARCHAR(128), 
	PRIMARY KEY (id)
);
INSERT INTO "student" VALUES('ann',NULL,NULL,NULL,NULL);
CREATE TABLE submitted_assignment (
	id VARCHAR(32) NOT NULL, 
	assignment_id VARCHAR(32), 
	student_id VARCHAR(128), 
	timestamp DATETIME, 
	extension DATETIME, 
	PRIMARY KEY (id), 
	UNIQUE (assignment_id, student_id), 
	FOREIGN KEY(assignment_id) REFERENCES assignment (id), 
	FOREIGN KEY(student_id) REFERENCES student (id)
);
INSERT INTO "submitted_assignment" VALUES('e08580c0e05a4f22ae390463da30cc18','bc1875ee209447bbb3dde9752b06e99a','ann',NULL,NULL);
CREATE TABLE submitted_notebook (
	id VARCHAR(32) NOT NULL, 
	assignment_id VARCHAR(32), 
	notebook_id VARCHAR(32), 
	flagged BOOLEAN, 
	late_submission_penalty FLOAT, 
	PRIMARY KEY (id), 
	UNIQUE (notebook_id, assignment_id), 
	FOREIGN KEY(assignment_id) REFERENCES submitted_assignment (id), 
	FOREIGN KEY(notebook_id) REFERENCES notebook (id)
);
INSERT INTO "submitted_notebook" VALUES('34e16c09c2d24acabc517f411effb743','e08580c0e05a4f22ae390463da30cc18','15c82c4c0f3d48ae8f3a0c89f1985cec',0,0.0);
CREATE TABLE task_cells (
	id VARCHAR(32) NOT NULL, 
	max_score FLOAT NOT NULL, 
	cell_type VARCHAR(8) NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES base_cell (id)
);
COMMIT;
