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
INSERT INTO "assignment" VALUES('d99cf76a8b2d45cf8293b91cd46ca3d0','01_least_squares',NULL,'regression');
CREATE TABLE autograder_record (
	submission_id VARCHAR(32) NOT NULL, 
	record JSON NOT NULL, 
	PRIMARY KEY (submission_id)
);
INSERT INTO "autograder_record" VALUES('fe14864cad794663bfc585eee7f10531','{"format": 1, "report": {"schema": 1, "path": "ann.ipynb", "lesson": "01_least_squares", "status": "graded", "score": 8.0, "max_score": 10.0, "notes": [], "exercises": [{"name": "add_bias", "status": "passed", "score": 1.0, "max_score": 1.0, "mistakes": [], "message": ""}, {"name": "predict", "status": "passed", "score": 1.0, "max_score": 1.0, "mistakes": [], "message": ""}, {"name": "squared_error", "status": "passed", "score": 2.0, "max_score": 2.0, "mistakes": [], "message": ""}, {"name": "squared_error_gradient", "status": "passed", "score": 2.0, "max_score": 2.0, "mistakes": [], "message": ""}, {"name": "normal_equation", "status": "wrong", "score": 2.0, "max_score": 4.0, "mistakes": ["returns-predictions"], "message": "These are the fitted values Xw. Return the weights themselves.\n\nFor example (two points):\n  X = [[1, 0.42],\n       [1, -2.56]]\n  y = [1.19, 18.8]\n  expected: [3.671946, -5.909396]\n  returned: [1.19, 18.8]"}]}, "origin": {"name": "", "lms_id": "", "flagged_late": false, "notes": []}, "texts": {"add_bias": "def add_bias(X):\n    \"\"\"Put a column of ones in front of the raw features.\n\n    X: (N,) for one feature, or (N, F) for F features; may hold integers.\n    Returns a new array of floats, (N, 2) or (N, F + 1), with the ones first.\n\n    >>> add_bias(np.array([1, 2, 3])).tolist()\n    [[1.0, 1.0], [1.0, 2.0], [1.0, 3.0]]\n    >>> add_bias(np.array([[4, 5], [6, 7]])).tolist()\n    [[1.0, 4.0, 5.0], [1.0, 6.0, 7.0]]\n    \"\"\"\n    return np.column_stack([np.ones(len(X)), X])", "predict": "def predict(X, w):\n    \"\"\"The linear model''s prediction for every row of X.\n\n    X: (N, D) design matrix, which already has its column of ones.\n    w: (D,) weights, intercept first. Either array may hold integers.\n    Returns an (N,) array.\n\n    >>> X = np.array([[1, 1], [1, 2], [1, 3]])\n    >>> predict(X, np.array([2.0, 1.0])).tolist()\n    [3.0, 4.0, 5.0]\n    \"\"\"\n    return X @ w", "squared_error": "def squared_error(X, y, w):\n    \"\"\"The sum of the squared residuals: not their mean, and not halved.\n\n    X: (N, D) design matrix.  y: (N,) targets.  w: (D,) weights.\n    Any of them may hold integers.\n    Returns one number.\n\n    >>> X, y = np.array([[1, 1], [1, 2], [1, 3]]), np.array([2, 1, 6])\n    >>> float(squared_error(X, y, np.array([2.0, 1.0])))\n    11.0\n    \"\"\"\n    residuals = y - predict(X, w)\n    return np.sum(residuals**2)", "squared_error_gradient": "def squared_error_gradient(X, y, w):\n    \"\"\"The gradient of the sum of squared residuals with respect to w.\n\n    X: (N, D) design matrix.  y: (N,) targets.  w: (D,) weights.\n    Any of them may hold integers.\n    Returns a (D,) array of partial derivatives, in the order of the weights.\n\n    >>> X, y = np.array([[1, 1], [1, 2], [1, 3]]), np.array([2, 1, 6])\n    >>> squared_error_gradient(X, y, np.array([2.0, 1.0])).tolist()\n    [6.0, 8.0]\n    \"\"\"\n    residuals = y - predict(X, w)\n    return -2 * X.T @ residuals", "normal_equation": "def normal_equation(X, y):\n    \"\"\"The weights with the least squared error.\n\n    X: (N, D) design matrix of full column rank, which already has its ones.\n    y: (N,) targets. Either array may hold integers.\n    Returns a (D,) array, intercept first.\n\n    >>> X, y = np.array([[1, 1], [1, 2], [1, 3]]), np.array([2, 1, 6])\n    >>> normal_equation(X, y).round(6).tolist()\n    [-1.0, 2.0]\n    \"\"\"\n    return X @ np.linalg.pinv(X) @ y", "q_ones": "My answer to q_ones.", "q_valley": "My answer to q_valley.", "q_truth": "My answer to q_truth.", "q_unique": "My answer to q_unique."}, "attention": [], "withdrawn": [], "digest": "7b8907795c6071758a0b5b36493ce53425157f83f5e3e262d6454e3268c5b4a3"}');
CREATE TABLE base_cell (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	notebook_id VARCHAR(32) NOT NULL, 
	type VARCHAR(50), 
	PRIMARY KEY (id), 
	UNIQUE (name, notebook_id, type), 
	FOREIGN KEY(notebook_id) REFERENCES notebook (id)
);
INSERT INTO "base_cell" VALUES('e7c42b2da9ae4052976f70357a8f2108','add_bias','28fd6c448fe74ba2b2d550a196a113ff','SolutionCell');
INSERT INTO "base_cell" VALUES('a95fd1ebbcf34c19a1f4d342d58d01e3','check_add_bias','28fd6c448fe74ba2b2d550a196a113ff','GradeCell');
INSERT INTO "base_cell" VALUES('723219f75e714389ac13e72f651461e4','predict','28fd6c448fe74ba2b2d550a196a113ff','SolutionCell');
INSERT INTO "base_cell" VALUES('82edc15c37244480a5b91c302e0c4122','check_predict','28fd6c448fe74ba2b2d550a196a113ff','GradeCell');
INSERT INTO "base_cell" VALUES('ca097cdc242647b1bbabb569404c1193','q_ones','28fd6c448fe74ba2b2d550a196a113ff','GradeCell');
INSERT INTO "base_cell" VALUES('c1454de14e26456c973e1bc4e768dcb7','q_ones','28fd6c448fe74ba2b2d550a196a113ff','SolutionCell');
INSERT INTO "base_cell" VALUES('b269c1a3b1144a0aa94d3f6aaca64038','squared_error','28fd6c448fe74ba2b2d550a196a113ff','SolutionCell');
INSERT INTO "base_cell" VALUES('a7afc2481202462bab1b060f26465723','check_squared_error','28fd6c448fe74ba2b2d550a196a113ff','GradeCell');
INSERT INTO "base_cell" VALUES('79f401f77299433da8cae06a26bc3776','q_valley','28fd6c448fe74ba2b2d550a196a113ff','GradeCell');
INSERT INTO "base_cell" VALUES('d0d17cc2a7184ca68536767039e94946','q_valley','28fd6c448fe74ba2b2d550a196a113ff','SolutionCell');
INSERT INTO "base_cell" VALUES('971e2db96eec4b15a93ac37a85926522','squared_error_gradient','28fd6c448fe74ba2b2d550a196a113ff','SolutionCell');
INSERT INTO "base_cell" VALUES('413e8012dc834e45bf9750b260567023','check_squared_error_gradient','28fd6c448fe74ba2b2d550a196a113ff','GradeCell');
INSERT INTO "base_cell" VALUES('66b65ed2aad34ddca05c9446290183e5','normal_equation','28fd6c448fe74ba2b2d550a196a113ff','SolutionCell');
INSERT INTO "base_cell" VALUES('d0f84d77b81947e28f6ae7914f09c8a8','check_normal_equation','28fd6c448fe74ba2b2d550a196a113ff','GradeCell');
INSERT INTO "base_cell" VALUES('a80a29c298664b7db6b60b9a7e115abf','q_truth','28fd6c448fe74ba2b2d550a196a113ff','GradeCell');
INSERT INTO "base_cell" VALUES('4b38d1e70c4b4a3693f7031bc05101f3','q_truth','28fd6c448fe74ba2b2d550a196a113ff','SolutionCell');
INSERT INTO "base_cell" VALUES('0993def6ea7f4a459fab9576f78259b7','q_unique','28fd6c448fe74ba2b2d550a196a113ff','GradeCell');
INSERT INTO "base_cell" VALUES('2ac0016c14e4474e841cf3afe51b8e28','q_unique','28fd6c448fe74ba2b2d550a196a113ff','SolutionCell');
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
INSERT INTO "comment" VALUES('4b8283d414634cac980f2de86ae761d2','fc35b18066654632a3d2f7dc5073f483','e7c42b2da9ae4052976f70357a8f2108',NULL,NULL);
INSERT INTO "comment" VALUES('1dea289a400140788ed1946613b1cbb2','fc35b18066654632a3d2f7dc5073f483','723219f75e714389ac13e72f651461e4',NULL,NULL);
INSERT INTO "comment" VALUES('9a17a4ad4eaf4638a8a29ebead3f6d06','fc35b18066654632a3d2f7dc5073f483','c1454de14e26456c973e1bc4e768dcb7',NULL,'Nearly');
INSERT INTO "comment" VALUES('779498eff1c24f59a9c1917e97541413','fc35b18066654632a3d2f7dc5073f483','b269c1a3b1144a0aa94d3f6aaca64038',NULL,NULL);
INSERT INTO "comment" VALUES('860c9cd06938489886f732e208f085b3','fc35b18066654632a3d2f7dc5073f483','d0d17cc2a7184ca68536767039e94946',NULL,NULL);
INSERT INTO "comment" VALUES('5d7882df61a149729bae9c9b28b5042c','fc35b18066654632a3d2f7dc5073f483','971e2db96eec4b15a93ac37a85926522',NULL,NULL);
INSERT INTO "comment" VALUES('96face9f250747b0bec71fff1915e78a','fc35b18066654632a3d2f7dc5073f483','66b65ed2aad34ddca05c9446290183e5','These are the fitted values Xw. Return the weights themselves.

For example (two points):
  X = [[1, 0.42],
       [1, -2.56]]
  y = [1.19, 18.8]
  expected: [3.671946, -5.909396]
  returned: [1.19, 18.8]',NULL);
INSERT INTO "comment" VALUES('3e21bf9ccc76450dae78c38287529d7a','fc35b18066654632a3d2f7dc5073f483','4b38d1e70c4b4a3693f7031bc05101f3',NULL,NULL);
INSERT INTO "comment" VALUES('8db7a0ecb1d24483834c386890889c02','fc35b18066654632a3d2f7dc5073f483','2ac0016c14e4474e841cf3afe51b8e28',NULL,NULL);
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
INSERT INTO "grade" VALUES('162568dcd2764dabb00a7ee9bf1e1bdb','fc35b18066654632a3d2f7dc5073f483','a95fd1ebbcf34c19a1f4d342d58d01e3',1.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('f57d1723715c451babcbff2cb90b8760','fc35b18066654632a3d2f7dc5073f483','82edc15c37244480a5b91c302e0c4122',1.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('8c00c3d34b3e447daa413e8901c390c7','fc35b18066654632a3d2f7dc5073f483','ca097cdc242647b1bbabb569404c1193',NULL,1.5,NULL,0);
INSERT INTO "grade" VALUES('cac0c4cf246a4d04a9e5877352235b1e','fc35b18066654632a3d2f7dc5073f483','a7afc2481202462bab1b060f26465723',2.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('1267ec8fbeae46e6ba7a11265af67880','fc35b18066654632a3d2f7dc5073f483','79f401f77299433da8cae06a26bc3776',NULL,NULL,NULL,1);
INSERT INTO "grade" VALUES('7387026b3e7048b39dd12c7b5efc44cc','fc35b18066654632a3d2f7dc5073f483','413e8012dc834e45bf9750b260567023',2.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('51bfa75ec2a44f9d9705e2f2466c02b2','fc35b18066654632a3d2f7dc5073f483','d0f84d77b81947e28f6ae7914f09c8a8',2.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('6d1f31dcbbbf4704918715c18c8497d1','fc35b18066654632a3d2f7dc5073f483','a80a29c298664b7db6b60b9a7e115abf',NULL,NULL,NULL,1);
INSERT INTO "grade" VALUES('782794e8fb144ccaba06fc8cb234aaa1','fc35b18066654632a3d2f7dc5073f483','0993def6ea7f4a459fab9576f78259b7',NULL,NULL,NULL,1);
CREATE TABLE grade_cells (
	id VARCHAR(32) NOT NULL, 
	max_score FLOAT NOT NULL, 
	cell_type VARCHAR(8) NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES base_cell (id)
);
INSERT INTO "grade_cells" VALUES('a95fd1ebbcf34c19a1f4d342d58d01e3',1.0,'code');
INSERT INTO "grade_cells" VALUES('82edc15c37244480a5b91c302e0c4122',1.0,'code');
INSERT INTO "grade_cells" VALUES('ca097cdc242647b1bbabb569404c1193',2.0,'markdown');
INSERT INTO "grade_cells" VALUES('a7afc2481202462bab1b060f26465723',2.0,'code');
INSERT INTO "grade_cells" VALUES('79f401f77299433da8cae06a26bc3776',2.0,'markdown');
INSERT INTO "grade_cells" VALUES('413e8012dc834e45bf9750b260567023',2.0,'code');
INSERT INTO "grade_cells" VALUES('d0f84d77b81947e28f6ae7914f09c8a8',4.0,'code');
INSERT INTO "grade_cells" VALUES('a80a29c298664b7db6b60b9a7e115abf',2.0,'markdown');
INSERT INTO "grade_cells" VALUES('0993def6ea7f4a459fab9576f78259b7',2.0,'markdown');
CREATE TABLE notebook (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	assignment_id VARCHAR(32), 
	kernelspec VARCHAR(1024), 
	PRIMARY KEY (id), 
	UNIQUE (name, assignment_id), 
	FOREIGN KEY(assignment_id) REFERENCES assignment (id)
);
INSERT INTO "notebook" VALUES('28fd6c448fe74ba2b2d550a196a113ff','01_least_squares','d99cf76a8b2d45cf8293b91cd46ca3d0','{"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}');
CREATE TABLE solution_cells (
	id VARCHAR(32) NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES base_cell (id)
);
INSERT INTO "solution_cells" VALUES('e7c42b2da9ae4052976f70357a8f2108');
INSERT INTO "solution_cells" VALUES('723219f75e714389ac13e72f651461e4');
INSERT INTO "solution_cells" VALUES('c1454de14e26456c973e1bc4e768dcb7');
INSERT INTO "solution_cells" VALUES('b269c1a3b1144a0aa94d3f6aaca64038');
INSERT INTO "solution_cells" VALUES('d0d17cc2a7184ca68536767039e94946');
INSERT INTO "solution_cells" VALUES('971e2db96eec4b15a93ac37a85926522');
INSERT INTO "solution_cells" VALUES('66b65ed2aad34ddca05c9446290183e5');
INSERT INTO "solution_cells" VALUES('4b38d1e70c4b4a3693f7031bc05101f3');
INSERT INTO "solution_cells" VALUES('2ac0016c14e4474e841cf3afe51b8e28');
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
INSERT INTO "submitted_assignment" VALUES('fe14864cad794663bfc585eee7f10531','d99cf76a8b2d45cf8293b91cd46ca3d0','ann',NULL,NULL);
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
INSERT INTO "submitted_notebook" VALUES('fc35b18066654632a3d2f7dc5073f483','fe14864cad794663bfc585eee7f10531','28fd6c448fe74ba2b2d550a196a113ff',0,0.0);
CREATE TABLE task_cells (
	id VARCHAR(32) NOT NULL, 
	max_score FLOAT NOT NULL, 
	cell_type VARCHAR(8) NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES base_cell (id)
);
COMMIT;
